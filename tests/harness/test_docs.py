"""The guides are followed step by step, and the generated pages are current."""

import ast
import re
import runpy
import shlex
import textwrap

import pytest

from pytest_project import Pytest, allure_tests
from support import ROOT

DOCS = ROOT / "docs"


def blocks(page, heading=None):
    """The code blocks of a page, or of the section with that heading."""
    text = (DOCS / page).read_text("utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S)


def put_in_place(code, files):
    """Each function in the code takes the place of the one that has its name."""
    for new in ast.parse(code := textwrap.dedent(code)).body:
        [(file, old)] = [
            (file, node)
            for file in files
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.FunctionDef) and node.name == new.name
        ]
        lines = file.read_text().splitlines()
        text = textwrap.indent(ast.get_source_segment(code, new), " " * old.col_offset)
        file.write_text("\n".join([*lines[: old.lineno - 1], text, *lines[old.end_lineno :]]))


def test_writing_an_adapter(turnproof, tmp_path):
    runs = []
    for language, text in blocks("adapter.md", "Writing an adapter"):
        if language == "sh":
            runs += [turnproof(*shlex.split(line)[1:]) for line in text.splitlines()]
        elif language == "text":
            assert text.strip() in runs[-1].stdout
        elif text.startswith("class "):
            (tmp_path / "runtime.py").write_text(text)
        else:
            put_in_place(text, [tmp_path / "adapter.py", tmp_path / "runtime.py"])
    assert [ran.status for ran in runs] == [0, 0, 0, 1, 0, 0]


def test_the_page_on_pytest(turnproof, tmp_path):
    _, test_file, init, defect, command, shown, _ = (text for _, text in blocks("pytest.md"))
    turnproof(*shlex.split(init)[1:])
    assert (tmp_path / "test_turnproof.py").read_text() == test_file
    put_in_place(defect, [tmp_path / "adapter.py"])
    ran = Pytest(tmp_path, "-pallure_pytest.plugin", *shlex.split(command)[1:])
    assert shown in ran.text
    statuses = [test["status"] for test in allure_tests(tmp_path / "allure-results").values()]
    assert (ran.status, statuses.count("failed"), set(statuses)) == (1, 1, {"failed", "passed"})


def test_the_example_of_a_rule(turnproof, tmp_path):
    (_, rules), (_, command) = blocks("architecture.md", "Adding a rule")
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa" / "rules.py").write_text(rules)
    assert turnproof(*shlex.split(command)[1:]).evidence["requirements"]["ACME-01"] == "enforced"


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(DOCS / "generate.py")["pages"]().items():
        assert (DOCS / name).read_text("utf-8") == text, "Run `python docs/generate.py`."


@pytest.mark.parametrize(
    "page",
    sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("examples/*/*.md")]),
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_names_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {page.name for page in DOCS.glob("*.md")}


@pytest.mark.parametrize(
    "adapter", sorted(ROOT.glob("examples/*/adapter.*")), ids=lambda p: p.parent.name
)
def test_an_examples_adapter_is_short(adapter):
    assert len(adapter.read_text("utf-8").splitlines()) <= 200
