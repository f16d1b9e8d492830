"""The Markdown file that people edit."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from turnproof_ref.records import Todo
from turnproof_ref.stores.port import StoreError
from turnproof_ref.stores.todo_list import TodoList

EDITED_BY_HAND = """\
# Plans for the café

Our own prose, with a [link](x), <!-- todo: a remark --> and `<!-- turnproof id=x -->`.

* [ ] Watch the **feed** <!-- turnproof id=m kind=Monitor --> (ask first)
  a note under it


* [X] Ship it <!-- turnproof id=s status=blocked -->
- [1] a footnote
- [x](a link)

```md
- [ ] an example <!-- turnproof id=m -->
```
<!--
- [ ] commented out
-->
* [ ] Last one <!-- turnproof id=l -->
  its note

## Afterword"""


def read(content):
    return TodoList(content if isinstance(content, bytes) else content.encode(), Path("TODO.md"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_edit_touches_only_its_own_lines(encoding, newline):
    todo_list = read(EDITED_BY_HAND.replace("\n", newline).encode(encoding))
    monitor, shipped, _ = todo_list.todos
    assert (monitor.text, monitor.kind, shipped.status) == ("Watch the **feed**", "monitor", "done")

    content = todo_list.edited([replace(monitor, generation=1), Todo(id="n", text="New")], [])

    expected = EDITED_BY_HAND.replace("kind=Monitor", "kind=monitor generation=1").replace(
        "  its note\n", "  its note\n* [ ] New <!-- turnproof id=n -->\n"
    )
    assert content == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("lead", ["- ", "* ", "+ ", "1. ", "2) ", "    - ", "> - ", "-", "-\t"])
def test_a_typed_task_is_a_todo_whose_id_is_stable_and_gets_written_down(lead):
    todo_list = read(f"{lead}[ ] Run the tests\n{lead}[ ] Run the tests")
    first, second = todo_list.todos
    assert first.id != second.id

    reworded = todo_list.edited([], []).replace(b"Run the", b"Fix the")

    assert [(t.id, t.text) for t in read(reworded).todos] == [
        (first.id, "Fix the tests"),
        (second.id, "Fix the tests"),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "- [ ] New"),
        ("Prose", "Prose\n\n- [ ] New"),
        ("- [x] Old <!-- turnproof id=o -->", "- [x] Old <!-- turnproof id=o -->\n- [ ] New"),
    ],
)
def test_a_new_todo_starts_its_own_line(before, after):
    content = read(before).edited([Todo(id="n", text="New")], [])

    assert content.decode() == after + " <!-- turnproof id=n -->\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("- [ ] Copy <!-- turnproof id=a -->", "the id a is on line 1 too"),
        ("- [-] Half done", "neither open nor done"),
        ("- [] Empty box", "neither open nor done"),
        ("- [ x] Loose tick", "neither open nor done"),
        ("wrapped text <!-- turnproof id=b -->", "no task"),
        ("<!-- turnproof id=b -->", "no task"),
        ("- [ ] x <!-- turnproof id=b", "not closed"),
        ("- [ ] <!-- turnproof id=b -->", "no text"),
        ("- [ ] x <!-- turnproof id=b --> y <!-- turnproof id=c -->", "two Todos"),
        ("- [ ] x <!-- turnproof knd=monitor -->", "`knd` is unknown"),
        ("- [ ] x <!-- turnproof agent=a agent=b -->", "there twice"),
        ("- [ ] x <!-- turnproof kind=chore -->", "'chore'"),
        ("- [ ] x <!-- turnproof reason=two words -->", "cannot read `words`"),
        ("- [ ] x <!-- turnproof due=2030-01-01T09:00:00 -->", "timezone"),
        ("- [ ] x <!-- turnproof status=done -->", "the box is open"),
        ("<<<<<<< HEAD", "merge conflict"),
        ("```", "never closed"),
        ("<!-- a remark", "never closed"),
        ("- [ ] caf\xe9", "not UTF-8"),
    ],
)
def test_an_ambiguous_edit_gets_its_line_number(line, cause):
    content = f"- [ ] First <!-- turnproof id=a -->\r\n\r\n{line}\r\n".encode("latin-1")

    with pytest.raises(StoreError, match=r"^TODO\.md, line 3: ") as error:
        read(content)

    assert cause in error.value.cause


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(StoreError, match="4 MiB"):
        read(b"x" * (5 << 20))


PIECES = st.sampled_from([*"\\`*_[]()<>&~\"'=- é\tx", "<!-- turnproof id=z -->", "-->", "```"])
AWKWARD = st.lists(PIECES, max_size=8).map("".join)


@given(text=AWKWARD.map(str.strip).filter(bool), reason=AWKWARD)
def test_any_text_comes_back_as_it_was(text, reason):
    todo = Todo(id="n", text=text, reason=reason or None, status="blocked")

    assert read(read("# Todo\n").edited([todo], [])).todos == [todo]
