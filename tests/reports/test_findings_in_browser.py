"""A finding's story and the scoreboard, at the widths of a desktop and a phone."""

import pytest

from chat_project import write_project

pytestmark = pytest.mark.browser
TWICE = "--scenario=consent/each-tool[*-after-a-failed-turn]"
FORGETS = "--scenario=history/each-tool[*-stop]"


def test_a_story_has_lanes_and_each_event_opens_to_its_message(turnproof, tmp_path, chromium):
    write_project(tmp_path, "spends-twice forgets")
    page = chromium.new_page()
    page.goto((turnproof("run", TWICE, FORGETS).out / "index.html").as_uri())
    worst, other = page.locator(".finding").all()

    assert worst.locator("h3").inner_text().startswith("critical After a repeated or late approval")
    lanes = [
        worst.locator(f".in-{lane} > .event").first for lane in ("person", "agent", "model", "tool")
    ]
    places = [each.bounding_box()["x"] for each in lanes]
    assert places == sorted(set(places))
    assert worst.locator(".in-tool.at-fault").count() == 2
    answer = worst.locator(".in-person.at-fault").last
    answer.locator("summary").press("Enter")
    assert "POST /chats/ID/approvals" in answer.inner_text()
    assert '"approve": true' in answer.locator("pre").inner_text()
    looked_at = other.locator(".at-fault .event[open]").inner_text()
    assert ("msg0003" in looked_at, "refund" in looked_at) == (True, False)

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert min(each.bounding_box()["width"] for each in lanes) > 180


def test_the_scoreboard_leads_with_differences_and_says_how_bad(turnproof, tmp_path, chromium):
    for name, habits in (("careful", ""), ("careless", "spends-twice forgets")):
        write_project(tmp_path, habits)
        file = tmp_path / "server.toml"
        about = f'name = "{name}"\nnotes = {{ HIST-10 = "By design: it starts afresh." }}\n'
        (tmp_path / f"{name}.toml").write_text(about + file.read_text())
        turnproof(
            "run",
            f"--target=server:{name}.toml",
            TWICE,
            FORGETS,
            "--scenario=stop/subagent",
            f"--out={name}",
        )
    turnproof("compare", "careful", "careless", "--out=board")
    page = chromium.new_page()
    page.goto((tmp_path / "board" / "index.html").as_uri())

    differing = page.get_by_role("region", name="Where they differ")
    first, second = differing.locator("tbody tr").all_inner_texts()
    assert page.locator("h2").first.inner_text() == "Where they differ"
    assert all(words in first for words in ("An approval is used once", "enforced", "critical"))
    assert all(words in second for words in ("HIST-10", "major", "by design"))
    assert "its own routes" in differing.locator("thead").inner_text()
    assert page.locator("tr", has_text="STOP-13").locator(".cell").all_inner_texts() == ["n/a"] * 2
    assert (
        page.locator("tr", has_text="STOP-03").locator(".cell").all_inner_texts()
        == ["unproven"] * 2
    )

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    differing.locator(".cell.critical").click()
    assert "ran more often" in page.locator(".case[open] h3").inner_text()
