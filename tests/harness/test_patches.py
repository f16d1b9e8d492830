"""A find-and-replace inside a named function, in any language and layout."""

import pytest

from turnproof.runner.mutants.definition import Mutant
from turnproof.runner.mutants.patch import DoesNotApply, make_patch

PYTHON = """\
def other(x):
    return x >= limit

class Quota:
    def admits(self, x):
        return (x
                >= limit)
"""
# In each, `a < b` stands in the function `admit` and around it.
LANGUAGES = {
    "declared.js": "f(a < b);\nexport async function admit(a) {\n  return a < b;\n}\ng(a < b);\n",
    "arrow.ts": "const admit = async (\n  a: number,\n): Promise<X> => {\n  return a < b;\n};\nf(a < b);\n",
    "method.js": "class A {\n  admit(a) {\n    return a < b;\n  }\n  b() {\n    admit(a < b);\n  }\n}\n",
    "a.go": "func (q *Quota) admit(a int) bool {\n\treturn a < b\n}\n\nvar c = a < b\n",
    "a.rs": "pub fn admit<T>(a: T) -> bool\nwhere\n    T: Ord,\n{\n    a < b\n}\nconst C: bool = a < b;\n",
    "A.java": "class A {\n  static boolean admit(int a)\n  {\n    return a < b;\n  }\n  boolean c = a < b;\n}\n",
    "a.rb": "def admit(a)\n  a < b\nend\nif admit(1)\n  puts a < b\nend\n",
}


def patched(folder, function, find, replace, file=None):
    return make_patch(
        Mutant("A defect.", ("MON-01",), function, find, replace, file, name="m"), folder
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_it_survives_a_move_a_new_layout_and_any_line_ending(tmp_path, newline, bom):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved" / "quota.py").write_bytes((bom + PYTHON).replace("\n", newline).encode())

    patch = patched(
        tmp_path, "Quota.admits", "return (x >= limit)", "if x:\n    return 1\nreturn 0"
    )

    body = "        if x:\n            return 1\n        return 0\n"
    assert patch.after == (bom + PYTHON[: PYTHON.index("        return (")] + body).replace(
        "\n", newline
    )
    assert "+            return 1\n" in patch.diff


@pytest.mark.parametrize("name", LANGUAGES)
def test_only_the_named_function_is_touched(tmp_path, name):
    (tmp_path / name).write_text(LANGUAGES[name], newline="")

    after = patched(tmp_path, "admit", "a < b", "a <= b").after

    definition = LANGUAGES[name].index("admit")
    assert after == LANGUAGES[name][:definition] + LANGUAGES[name][definition:].replace(
        "a < b", "a <= b", 1
    )


@pytest.mark.parametrize(
    ("function", "find", "replace", "file", "cause"),
    [
        ("gone", "x", "y", None, "no function gone"),
        ("other", "limit", "y", "../quota.py", "no function other in ../quota.py"),
        ("other", "x > limit", "y", None, "matches 0 times"),
        ("other", "lim", "y", None, "matches 0 times"),
        ("other", "x", "y", None, "matches 2 times"),
        ("other", "limit", " limit ", None, "changes nothing"),
        ("other", "limit", "(", None, "is not Python"),
    ],
)
def test_a_patch_that_does_not_apply(tmp_path, function, find, replace, file, cause):
    (tmp_path / "quota.py").write_text(PYTHON)

    with pytest.raises(DoesNotApply, match=cause):
        patched(tmp_path, function, find, replace, file)
