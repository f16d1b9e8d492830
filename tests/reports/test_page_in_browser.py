import json
import shutil

import pytest
from msgspec.structs import replace

from support import HOSTILE, ONE_CASE, adapter
from turnproof_reports import mutants_page
from turnproof_reports.evidence import Rule
from turnproof_reports.mutants import MutantResult
from turnproof_reports.page import render_page
from turnproof_reports.saved import load_evidence, load_mutants

pytestmark = pytest.mark.browser


@pytest.fixture
def page(turnproof, tmp_path, chromium):
    """The report of a hostile target, alone in a folder. It may ask for nothing and say nothing."""
    (tmp_path / "text.json").write_text(json.dumps(HOSTILE))
    selection = ("--scenario=monitor/rebind", "--scenario=monitor/causal-wait")
    ran = turnproof("run", *selection, *adapter("tampered", "hostile", "text.json"))
    url = shutil.copy(ran.out / "index.html", tmp_path / "alone.html").as_uri()
    noticed = []
    page = chromium.new_page()
    page.on("request", lambda request: request.url == url or noticed.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: noticed.append(str(happening)))
    page.goto(url)
    yield page
    assert noticed == []


def test_the_verdict_comes_first_and_leads_to_the_failing_step(page):
    assert page.locator("h1").inner_text() == "Failed"
    assert "<script>alert(1)</script>" in page.locator(".brand").inner_text()

    page.locator(".finding a").first.click()

    assert "guard(turn=t1, bind=m2)" in page.locator(".case[open] .failing").inner_text()


def test_the_filter_and_the_matrix_narrow_the_cases(page):
    shown = page.locator(".case:visible")
    assert shown.count() == 9

    page.get_by_label("Outcome").select_option("failed")
    assert shown.count() == 6
    page.get_by_label("Filter the cases").fill("SQLITE advancement")
    assert shown.count() == 1
    page.get_by_label("MON-21 on file: enforced").click()
    assert shown.locator(".name").all_text_contents() == ["monitor/causal-wait[file]"]


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".finding a").first.click()

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    overflows = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    assert set(page.locator(".scroll").evaluate_all(overflows)) == {0}


def test_each_case_of_a_large_page_opens_with_its_own_steps(page, tmp_path):
    saved = load_evidence(tmp_path / "turnproof-evidence")
    failed = next(result for result in saved.report.results if result.outcome == "failed")
    results = [replace(failed, id=f"case-{n}", reason=f"<i>é {n}</i>") for n in range(1001)]
    traces = {result.id: saved.traces[failed.id] for result in results}
    large = render_page(replace(saved.report, results=results), traces)
    (tmp_path / "alone.html").write_text(large, encoding="utf-8")
    page.reload()
    assert page.locator(".body").count() == 100

    for number in (99, 100, 199, 200, 1000):
        case = page.locator(f"#case-{number}")
        case.locator("> summary").click()
        assert case.locator(".reason").first.inner_text() == f"<i>é {number}</i>"
        assert case.locator(".failing").is_visible()


def test_a_comparison_says_that_proof_was_lost(turnproof, tmp_path, chromium):
    turnproof("run", *ONE_CASE, "--out=old")
    turnproof("run", "--scenario=monitor/causal-wait[file]", "--out=new")
    assert turnproof("compare", "old", "new").status == 1

    page = chromium.new_page()
    page.goto((tmp_path / "turnproof-compare" / "index.html").as_uri())
    assert "Proof lost: MON-20" in page.locator("header.failed .headline").inner_text()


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
    assert page.locator(".grid tbody tr:visible th").all_inner_texts() == ["m59-ASK-01"]
    assert (page.locator(".group:visible").count(), page.locator(".case:visible").count()) == (1, 1)
