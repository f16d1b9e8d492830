"""The table of checks and their mutants is whole. `tox -e mutation` shows that it is true."""

import tomllib
from pathlib import Path

from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.mutants.definition import load_mutants, mutant_folders
from turnproof_reports.evidence import Break, Failure, Result
from turnproof_reports.mutants import MutantResult

TABLE = Path(__file__).parents[1] / "mutation" / "needed_checks.toml"


def test_each_check_names_a_mutant_of_one_of_its_rules():
    catalogue, table = load_catalogue(), tomllib.loads(TABLE.read_text("utf-8"))
    mutants = {m.name: m for m in load_mutants(mutant_folders(catalogue.folders), catalogue)}
    checks = {check.judge.__name__: check for check in catalogue.checks}

    assert table.keys() == checks.keys()
    for name, entry in table.items():
        assert set(mutants[entry["mutant"]].breaks) <= set(checks[name].rules), name
        assert entry["cases"], name
        assert {case.partition("[")[0] for case in entry["cases"]} <= catalogue.scenarios.keys()


def test_a_kill_in_another_rules_case_leaves_no_complaint_of_survival():
    own = Result(id="a", scenario="a", store="session", outcome="passed", rules=("STOP-04",))
    other = Result(id="b", scenario="b", store="session", outcome="passed", rules=("STOP-11",))
    failure = Failure(step=1, call="the timeline", check="it ends", expected="it ends", got="no")
    other.put_breaks([Break("STOP-04", failure)])
    mutant = MutantResult(name="m", expected=("STOP-04",), outcome="invalid", defect="A defect.")

    mutant.judge([own], exact=False)
    mutant.judge([own, other], exact=False)

    assert (mutant.outcome, mutant.problem) == ("killed", None)
