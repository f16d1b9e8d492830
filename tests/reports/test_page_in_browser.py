import json
import shutil

import pytest
from msgspec.structs import replace

from support import HOSTILE, adapter
from turnproof_reports.page import render_page
from turnproof_reports.saved import load_evidence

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

    assert "guard(turn=t1, bind=" in page.locator(".case[open] .failing").inner_text()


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
