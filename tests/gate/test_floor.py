"""The policy's `fail-on` goes by the severities themselves, and never by a run's verdict."""

import shutil

import pytest

from turnproof_reports.evidence import Problem


def floor(release, level):
    policy = release.path / "turnproof-policy.toml"
    rest = policy.read_text().split("# floor\n")[-1]
    policy.write_text(f'fail-on = "{level}"\n# floor\n{rest}')
    return release.gate()


@pytest.fixture
def lax(release):
    """A minor fault in one case of ACME-01, in runs that passed under `--fail-on critical`."""
    rules = release.path / "rules" / "acme.py"
    text = rules.read_text().replace("title=", 'severity="minor", title=')
    rules.write_text(text.replace("== monitor", '== (monitor if _ == "once" else None)'))
    release.add_to_policy('mutants = "none"\n')
    shutil.rmtree(release.path / "evidence")
    assert release.run("--fail-on=critical").status == 0
    for system in ("windows", "macos", "linux"):
        release.as_if_on(system)
    return release


def failed_case(evidence):
    return next(case for case in evidence.results if case.failure)


def test_a_lax_run_opens_only_a_gate_that_is_as_lax(lax):
    assert lax.gate().kinds == {"violated"}

    gate = floor(lax, "major")
    assert (gate.kinds, "1 broken rule let off as less than major" in gate.text) == (set(), True)
    assert "Let off: ACME-01 Due work is bound (minor), in evidence" in gate.text
    out = lax.path / "turnproof-release"
    assert "in part (violated: ACME-01)" in (out / "support.md").read_text()
    assert "What was let off" in (out / "index.html").read_text("utf-8")

    lax.as_if_on("linux", lambda run: setattr(failed_case(run).failure, "severity", "major"))
    assert lax.gate().kinds == {"violated"}
    assert floor(lax, "critical").kinds == set()

    lax.as_if_on("linux", lambda run: setattr(failed_case(run).failure, "severity", None))
    assert lax.gate().kinds == {"violated"}


def test_a_fault_that_is_let_off_hides_no_want_of_proof(lax):
    lax.as_if_on("linux", lambda run: setattr(failed_case(run), "problem", Problem("Died.", "Go.")))
    assert floor(lax, "major").kinds == {"inconclusive"}

    lax.as_if_on("linux", lambda run: run.results[0].skipped.update({"ACME-01": "No bells."}))
    assert lax.gate().kinds == {"unproven"}


def test_a_floor_that_is_no_severity(release):
    release.add_to_policy('fail-on = "severe"')
    release.turnproof("gate", "evidence").explains(2, "severe")


@pytest.mark.browser
def test_the_page_says_what_was_let_off_and_leads_from_a_reason_to_its_step(lax, chromium):
    shutil.rmtree(lax.path / "evidence" / "macos")
    floor(lax, "major")
    page = chromium.new_page(viewport={"width": 360, "height": 740})
    page.goto((lax.path / "turnproof-release" / "index.html").as_uri())
    assert "ACME-01 Due work is bound" in page.locator("#let-off").inner_text()

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    step = page.locator("#steps :target").inner_text()
    assert ("test fixture" in step.lower(), "turnproof run" in step) == (True, True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
