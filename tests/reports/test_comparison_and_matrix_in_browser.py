"""The comparison and the mutant matrix, on a phone and by keyboard."""

import shlex

import pytest
from msgspec.structs import replace

from support import HOSTILE, ONE_CASE, adapter
from turnproof.catalogue.loading import load_catalogue
from turnproof_reports import mutants_page
from turnproof_reports.evidence import Rule
from turnproof_reports.mutants import MutantResult
from turnproof_reports.saved import load_mutants

pytestmark = pytest.mark.browser

PHONE = {"width": 360, "height": 740}
REBIND = "monitor/rebind[sqlite-monitor]"
RULE = load_catalogue().requirements["MON-20"]


def opened(chromium, folder, **options):
    page = chromium.new_page(**options)
    page.goto((folder / "index.html").as_uri())
    return page


def press_enter_on(page, words):
    """With the keyboard alone."""
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.innerText").strip() == words:
            return page.keyboard.press("Enter")
    return pytest.fail(f"Tab does not reach {words}.")


def assert_fits(page):
    overflows = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert set(page.locator(".scroll").evaluate_all(overflows)) == {0}


def test_a_regression_leads_to_its_case_in_its_folder(turnproof, tmp_path, chromium):
    turnproof("run", *ONE_CASE, "--out=old")
    turnproof("run", *ONE_CASE, "--out=new #2", *adapter("tampered", "rebinds"))
    assert turnproof("compare", "old", "new #2").status == 1
    page = opened(chromium, tmp_path / "turnproof-compare", viewport=PHONE)

    change = page.locator(".change").inner_text()
    assert f"Regressed in new #2: MON-20 {RULE.title}" in change
    assert RULE.text in page.locator("table").inner_text()
    assert_fits(page)
    command = shlex.split(page.locator(".change .command code").inner_text())
    assert REBIND in turnproof(*command[1:]).stdout.replace("\\", "")

    press_enter_on(page, REBIND)
    assert REBIND in page.locator(".case[open] > summary").inner_text()


def test_lost_proof_says_why_and_its_step_brings_the_proof_back(turnproof, tmp_path, chromium):
    turnproof("run", *ONE_CASE, "--out=old")
    turnproof("run", "--scenario=monitor/causal-wait[file]", "--out=new")
    assert turnproof("compare", "old", "new").status == 1
    page = opened(chromium, tmp_path / "turnproof-compare", viewport=PHONE)

    assert "Proof lost: MON-20" in page.locator("header.failed .headline").inner_text()
    change = page.locator(".change").inner_text()
    assert "not run. This run is limited to scenarios monitor/causal-wait[file]" in change
    assert f"{REBIND}, from old" in change
    assert_fits(page)

    turnproof(*shlex.split(page.locator(".change .command code").inner_text())[1:])
    assert turnproof("compare", "old", "turnproof-again").status == 0


def test_the_mutant_matrix_has_words_on_a_phone_and_for_a_keyboard(turnproof, tmp_path, chromium):
    turnproof("mutants", "--mutant=turn-rebinds", "--store=file", "-n1", "--out=made")
    report = load_mutants(tmp_path / "made").report
    missed = MutantResult(name="missed", expected=("MON-20",), outcome="survived", defect=HOSTILE)
    files = mutants_page.report_files(replace(report, mutants=[*report.mutants, missed]))
    (tmp_path / "index.html").write_bytes(files["index.html"])
    page = opened(chromium, tmp_path, viewport=PHONE)

    rows = page.locator(".grid").inner_text()
    assert report.mutants[0].defect in rows
    assert f"Caught by MON-20 {RULE.title}" in rows
    assert f"Missed by MON-20 {RULE.title}" in rows
    assert "<script>alert(1)</script>" in rows
    assert_fits(page)

    press_enter_on(page, "What the rules of monitor say")
    assert RULE.text in page.locator(".key").inner_text()
    press_enter_on(page, "turn-rebinds")
    assert page.locator("#turn-rebinds .diff").is_visible()


def test_the_mutant_matrix_is_grouped_and_filtered_and_keeps_its_headers(
    turnproof, tmp_path, chromium
):
    rules = {"STOP-01": "stop", "STOP-02": "stop", "ASK-01": "consent"}
    mutants = [
        MutantResult(name=f"m{number}-{rule}", expected=(rule,), violated=(rule,), outcome="killed")
        for number in range(60)
        for rule in rules
    ]
    known = {rule: Rule(profile=profile, since=1) for rule, profile in rules.items()}
    turnproof("mutants", "--mutant=turn-rebinds", "--store=file", "--out=made")
    report = load_mutants(tmp_path / "made").report
    catalogue = replace(report.catalogue, rules=known)
    report = replace(report, mutants=mutants, rule_texts=rules, catalogue=catalogue)
    (tmp_path / "index.html").write_bytes(mutants_page.report_files(report)["index.html"])
    page = chromium.new_page()
    page.goto((tmp_path / "index.html").as_uri())

    first = page.get_by_role("region", name="The mutants of stop")
    assert first.locator("thead th").all_inner_texts() == ["Mutant", "STOP-01", "STOP-02"]
    first.evaluate("box => box.scrollTo(0, 9999)")
    assert first.locator("thead th").last.bounding_box()["y"] >= first.bounding_box()["y"]
    page.get_by_label("Profile").select_option("consent")
    page.get_by_role("searchbox").fill("m59")
    assert page.locator(".grid tbody tr:visible .name").all_inner_texts() == ["m59-ASK-01"]
    assert (page.locator(".group:visible").count(), page.locator(".case:visible").count()) == (1, 1)
