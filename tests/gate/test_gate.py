"""The gate is open on a complete set, and closed with the right reason on each flaw."""

import hashlib
import json
import shutil
import sys

import pytest

from support import FIXTURES, HOSTILE, ROOT
from turnproof_reports.folder import MANIFEST
from turnproof_reports.gate.records import watched_digest


def edit(folder, name, change, *, mend_the_manifest):
    document = json.loads((folder / name).read_bytes())
    change(document)
    (folder / name).write_text(json.dumps(document))
    if mend_the_manifest:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        manifest["files"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        (folder / MANIFEST).write_text(json.dumps(manifest))


def the_review(release):
    [path] = (release.path / "turnproof-reviews").glob("*.review.json")
    return path


def test_a_complete_set_opens_it(release):
    gate = release.gate()
    assert gate.kinds == set()
    assert "OPEN The policy is met on Windows x64, macOS arm64, Linux x64." in gate.text
    out = release.path / "turnproof-release"
    assert "| acme | supported | supported | supported |" in (out / "support.md").read_text()
    assert "gate open" in (out / "badge.svg").read_text()


def test_a_missing_platform(release):
    shutil.rmtree(release.path / "evidence" / "macos")
    gate = release.gate()
    assert (gate.kinds, "no whole run of fixture on macOS arm64" in gate.text) == (
        {"missing-platform"},
        True,
    )
    support = (release.path / "turnproof-release" / "support.md").read_text()
    assert "| acme | supported | no evidence | supported |" in support


def test_one_platform_given_three_times(release):
    gate = release.gate(*["evidence/linux"] * 3, "evidence/mutants", "turnproof-reviews")
    assert gate.kinds == {"duplicate", "missing-platform"}
    assert ("Windows x64" in gate.text, "macOS arm64" in gate.text) == (True, True)


def test_wine_never_fills_the_windows_row(release):
    release.as_if_on("windows", wine=True)
    gate = release.gate()
    assert (gate.kinds, "Wine does not stand in" in gate.text) == ({"missing-platform"}, True)


@pytest.mark.parametrize("flags", [("--artifact=app.pyz",), ()])
def test_another_artifacts_evidence(release, flags):
    release.build(rest="second")
    release.qualify(only=["windows"])
    release.build()
    assert release.gate(flags=flags).kinds == {"other-artifact", "missing-platform"}


def test_different_catalogues(release):
    with (release.path / "rules" / "acme.py").open("a") as rules:
        rules.write("# changed\n")
    release.qualify(only=["windows"])
    assert release.gate().kinds == {"other-catalogue", "missing-platform", "mutants-missing"}


def test_a_run_with_shorter_holds(release):
    release.qualify("--patience=1", only=["linux"])
    gate = release.gate()
    assert (gate.kinds, "--patience 10" in gate.text) == ({"filtered"}, True)


@pytest.mark.parametrize(
    ("flag", "kind"),
    [("--scenario=acme/*", "filtered"), ("--quick", "filtered"), ("--shard=1/2", "shard")],
)
def test_a_partial_run(release, flag, kind):
    release.qualify(flag, only=["linux"])
    assert release.gate().kinds == {kind, "missing-platform"}


def test_an_inconclusive_run(release):
    release.run("--store=other")
    release.as_if_on("linux")
    assert release.gate().kinds == {"inconclusive", "missing-run"}


def test_a_dropped_capability_needs_a_waiver_with_a_reason(release):
    release.qualify(only=["linux"], capabilities=())
    assert release.gate().kinds == {"unproven", "dropped-capability"}
    release.add_to_policy(
        '[[waivers]]\nrule = "acme-02"\nreason = "Soon"\nplatforms = ["macos-arm64"]\n'
    )
    assert release.gate().kinds == {"unproven", "dropped-capability"}
    release.add_to_policy('[[waivers]]\nrule = "acme-02"\nreason = "No quotas on Linux"\n')
    assert release.gate().kinds == set()
    support = (release.path / "turnproof-release" / "support.md").read_text()
    assert "| supported | in part (unproven: ACME-02; no quota-limit on sqlite) |" in support


def test_a_failure_closes_it_and_only_a_known_one_can_be_waived(release):
    rules = release.path / "rules" / "acme.py"
    rules.write_text(
        rules.read_text().replace('assert goal.guard("t1").may_work', "assert not goal.read()")
    )
    release.add_to_policy('mutants = "none"\n')
    shutil.rmtree(release.path / "evidence")
    release.qualify("--write-baseline=known.toml")
    policy = (release.path / "turnproof-policy.toml").read_text()
    release.add_to_policy(waiver := '[[waivers]]\nrule = "ACME-02"\nreason = "Known"\n')
    assert release.gate().kinds == {"violated"}

    release.qualify("--baseline=known.toml")
    assert release.gate().kinds == set()
    (release.path / "turnproof-policy.toml").write_text(policy.replace(waiver, ""))
    assert release.gate().kinds == {"known-failure"}


@pytest.mark.parametrize(
    ("change", "mended", "cause"),
    [
        (lambda e: e.update(duration_s=1), False, "does not match its manifest"),
        (lambda e: e["results"].pop(), True, "not the planned cases"),
        (
            lambda e: e["results"][2].update(outcome="passed"),
            True,
            "does not follow from its steps",
        ),
        (lambda e: e["requirements"].update({"ACME-02": "enforced"}), True, "standing"),
    ],
)
def test_an_edited_result(release, change, mended, cause):
    release.qualify(only=["linux"], capabilities=())
    edit(release.path / "evidence" / "linux", "evidence.json", change, mend_the_manifest=mended)
    gate = release.gate()
    assert (gate.kinds, cause in gate.text) == ({"unusable", "missing-platform"}, True)


@pytest.mark.parametrize("lost", ["evidence.json", MANIFEST, "cases/001-*"])
def test_a_cut_off_folder(release, lost):
    next((release.path / "evidence" / "linux").glob(lost)).unlink()
    gate = release.gate()
    assert (gate.kinds, "is cut off" in gate.text) == ({"unusable", "missing-platform"}, True)


def test_a_surviving_mutant(release):
    assert release.mutate(ready="[*ready]").status == 1
    release.qualify()
    assert release.gate().kinds == {"mutant", "mutants-missing"}

    def forge(report):
        report["mutants"][0].update(outcome="killed", problem=None)
        report["verdict"] = "passed"

    edit(release.path / "evidence" / "mutants", "mutants.json", forge, mend_the_manifest=True)
    assert release.gate().kinds == {"unusable", "mutants-missing"}


def test_an_artifact_that_is_only_claimed(release):
    release.as_if_on("linux", lambda evidence: setattr(evidence.artifact, "binding", "claimed"))
    assert release.gate().kinds == {"claimed-artifact"}
    release.add_to_policy("accept-claimed-artifact = true\n")
    assert release.gate().kinds == set()


def test_a_missing_review(release):
    assert release.gate("evidence").kinds == {"review-missing"}


def test_a_failed_review_stands_until_its_reviewer_passes_it(release):
    assert release.review(f"f\n{HOSTILE}\nno terminal\n", "--check=feel").status == 1
    gate = release.gate()
    assert (gate.kinds, "\x1b" in gate.text) == ({"review-failed"}, False)
    assert "<script>alert" not in (release.path / "turnproof-release" / "index.html").read_text(
        "utf-8"
    )
    assert release.review("p\nMended\nno terminal\n", "--check=feel").status == 0
    assert release.gate().kinds == set()


def test_an_unsigned_review(release):
    (review := the_review(release)).with_name(f"{review.name}.sig").unlink()
    assert release.gate().kinds == {"review-unsigned", "review-missing"}


def test_an_altered_review(release):
    edit(
        the_review(release).parent,
        the_review(release).name,
        lambda r: r.update(notes="x"),
        mend_the_manifest=False,
    )
    assert release.gate().kinds == {"review-altered", "review-missing"}


def test_a_signer_may_be_written_in_the_policy_without_a_list(release):
    policy, signers = release.path / "turnproof-policy.toml", release.path / "signers"
    line = json.dumps(signers.read_text().strip())
    policy.write_text(policy.read_text().replace('"signers"', line))
    signers.unlink()
    assert release.gate().kinds == set()


def test_a_review_by_an_unknown_key(release):
    release.review(key="stranger").explains(2, f"not allow {release.keys / 'stranger'}", "signers")
    (release.path / "signers").write_text(f"test-key {(release.path / 'stranger.pub').read_text()}")
    assert release.gate().kinds == {"review-unknown-key", "review-missing"}


@pytest.mark.parametrize("changed", ["rest", "screen"])
def test_a_review_of_another_build(release, changed):
    release.build(**{changed: "second"})
    release.mutate()
    release.qualify()
    gate = release.gate()
    if changed == "screen":
        assert (gate.kinds, "its watched paths differ" in gate.text) == (
            {"review-other-build"},
            True,
        )
    else:
        assert (gate.kinds, "Carried forward from an earlier build: feel" in gate.text) == (
            set(),
            True,
        )
        assert "Carried forward" in (release.path / "turnproof-release" / "index.html").read_text(
            "utf-8"
        )


def test_a_pattern_that_finds_nothing_carries_nothing():
    assert watched_digest({"ui/a.py": "1"}, ["ui/*"]) != watched_digest({"ui/a.py": "2"}, ["ui/*"])
    assert watched_digest({"ui/a.py": "1"}, ["ui/*", "tpyo/*"]) is None


def test_a_review_is_paused_and_resumed(release):
    policy = release.path / "turnproof-policy.toml"
    policy.write_text(policy.read_text().partition("checks")[0])
    first = release.review("p\nA test\nno terminal\nq\n")
    assert (first.status, "Paused" in first.text) == (3, True)
    second = release.review("p\nA test\nno terminal\n" + "p\nA test\n" * 5 + "no agent\n")
    assert "Check 1 of 6: small-terminals-and-resize" in second.text
    gate = release.gate()
    assert (second.status, gate.kinds) == (0, {"review-missing"})
    assert sum(answer["outcome"] == "missing" for answer in gate.release["reviews"]) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows(release, encoding):
    for name in ("turnproof-policy.toml", "signers"):
        text = (release.path / name).read_text()
        (release.path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert release.gate().kinds == set()


@pytest.mark.parametrize(
    ("line", "cause", "next_step"),
    [
        ('platfroms = ["linux-x64"]', "unknown field `platfroms`", "Did you mean 'platforms'"),
        ('platforms = ["linux-x86"]', "no platform 'linux-x86'", "Did you mean 'linux-x64'"),
        ("platforms = []", "length >= 1", "Correct"),
        ('[[waivers]]\nrule = "ACME-1"\nreason = "x"', "no rule 'ACME-1'", "'ACME-01'"),
        ('[[waivers]]\nrule = "ACME-01"\nresaon = "x"', "`resaon`", "Did you mean 'reason'"),
        ('[[waivers]]\nrule = "ACME-01"\nreason = " "', "reason", "Correct"),
        ("format = 9", "too new", "Upgrade"),
    ],
)
def test_a_bad_policy(release, line, cause, next_step):
    release.add_to_policy(line)
    release.turnproof("gate", "evidence").explains(2, cause, next_step)


def test_the_page_never_replaces_evidence(release):
    release.turnproof("gate", "evidence", "--out=run").explains(
        2, "another command's results", "--out"
    )


def test_our_own_policy_names_what_has_not_been_run(turnproof):
    assert turnproof("run", "--profile=composition", "--store=sqlite").status == 0
    ran = turnproof("gate", "--policy", ROOT / "turnproof-policy.toml", "turnproof-evidence")
    assert ran.status == 1
    assert [
        w for w in ("Windows x64", "macOS arm64", "The review is missing") if w not in ran.text
    ] == []


def test_evidence_that_an_earlier_release_saved_opens_whole(turnproof):
    from turnproof_reports.saved import load_evidence

    saved = load_evidence(old := FIXTURES / "evidence" / "format-1")
    assert [len(trace.steps) > 5 for trace in saved.traces.values()] == [True, True]
    assert turnproof("compare", old, old).status == 0
    assert "does not say which artifact" in turnproof("gate", old).text


@pytest.mark.browser
def test_the_release_page_asks_for_nothing_and_fits_a_phone(release, chromium):
    shutil.rmtree(release.path / "evidence" / "macos")
    release.gate()
    url, noticed = (release.path / "turnproof-release" / "index.html").as_uri(), []
    page = chromium.new_page(viewport={"width": 360, "height": 740})
    page.on("request", lambda request: request.url == url or noticed.append(request.url))
    for event in ("console", "pageerror"):
        page.on(event, lambda happening: noticed.append(str(happening)))
    page.goto(url)
    assert (page.locator("h1").inner_text(), noticed) == ("Closed", [])
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_review_that_git_checked_out_with_crlf(release):
    [record] = (release.path / "turnproof-reviews").glob("*.review.json")
    for file in (record, record.with_suffix(".json.sig"), release.path / "signers"):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert release.gate().kinds == set()

    record.write_bytes(record.read_bytes().replace(b"no terminal", b"a terminal"))
    assert "review-altered" in release.gate().kinds


@pytest.mark.skipif(sys.platform == "win32", reason="chmod sets no access list")
def test_a_key_that_others_can_read(release):
    (copy := release.path / "copied").write_bytes((release.keys / "key").read_bytes())
    copy.chmod(0o644)
    release.review(key=copy).explains(2, "others can read it", "chmod 600")


def test_an_excused_case_needs_a_waiver_and_can_be_forbidden(release):
    rules = release.path / "rules" / "acme.py"
    rules.write_text(rules.read_text().replace("goal.add_task()", 'goal.give_up("No way.")'))
    (release.path / "known.toml").write_text('[[excused]]\ncase = "acme/admits"\nreason = "Soon"\n')
    release.add_to_policy('mutants = "none"\n')
    shutil.rmtree(release.path / "evidence")
    release.qualify("--baseline=known.toml")
    assert release.gate().kinds == {"unproven"}

    release.add_to_policy('[[waivers]]\nrule = "ACME-02"\nreason = "Known"\n')
    assert release.gate().kinds == set()
    policy = release.path / "turnproof-policy.toml"
    policy.write_text("forbid-excused = true\n" + policy.read_text())
    assert release.gate().kinds == {"inconclusive"}


def test_a_check_that_does_not_apply_needs_a_waiver_although_its_rule_is_enforced(release):
    rules = release.path / "rules" / "acme.py"
    skip = 'goal.skip("It has no bells.")\n        assert goal.guard("t1").may_work'
    rules.write_text(rules.read_text().replace('assert goal.guard("t1").may_work', skip))
    release.add_to_policy('mutants = "none"\n')
    shutil.rmtree(release.path / "evidence")
    release.qualify()

    gate = release.gate()
    assert (gate.kinds, "It has no bells." in gate.text) == ({"unproven"}, True)
    release.add_to_policy('[[waivers]]\nrule = "ACME-02"\nreason = "No bells"\n')
    assert release.gate().kinds == set()
