import pytest

from timelines import Script


@pytest.fixture
def s():
    """A script whose first Turn waits for the model."""
    script = Script()
    script.begin()
    return script
