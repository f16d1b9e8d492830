from pathlib import Path


def pytest_addoption(parser):
    group = parser.getgroup("known bugs")
    group.addoption("--evidence", type=Path, help="Keep each run's evidence in this folder.")
    group.addoption(
        "--quick", action="store_true", help="Run only the part that bears on each bug."
    )
