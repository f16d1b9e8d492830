from contextlib import closing

import pytest

from turnproof.witness import Witness
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.records import Goal


@pytest.fixture
def witness():
    with closing(Witness()) as opened:
        yield opened


@pytest.fixture
def goal_folder(tmp_path):
    """On the markdown store, which a test can break as a person would."""
    folder = tmp_path / "goal"
    folder.mkdir()
    Runtime.create(folder, "markdown", Goal(objective="Test", agents=("alice",))).close()
    return folder
