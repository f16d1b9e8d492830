"""The table of checks and their mutants is whole. `tox -e mutation` shows that it is true."""

import tomllib
from pathlib import Path

from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.mutants.definition import load_mutants, mutant_folders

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
