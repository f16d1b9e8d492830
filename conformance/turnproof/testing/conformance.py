"""The class that a test file derives from."""

from pathlib import Path
from typing import ClassVar

import pytest

from turnproof.testing.hooks import ARGUMENT, plugin_of


class Conformance:
    """In a subclass, each case of the configured target is one pytest item."""

    config: ClassVar[str | Path | None] = None
    """A config file, relative to the test file. By default it is the nearest one."""

    __test__ = False

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        # With `__test__`, no `python_classes` or `python_functions` setting can hide the cases.
        cls.__test__ = vars(cls).get("__test__", True)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.definition.name == "test_case":
            names = plugin_of(metafunc.config).plan(metafunc.definition, self.config)
            metafunc.parametrize(ARGUMENT, names, ids=names)

    def test_case(self, request: pytest.FixtureRequest, turnproof_case: str) -> None:
        answer = plugin_of(request.config).answer(request.node, turnproof_case)
        if answer.state == "skipped":
            pytest.skip(answer.text)
        if answer.state == "known":
            pytest.xfail(answer.text)  # with --runxfail it returns
        if answer.state != "passed":
            pytest.fail(answer.text, pytrace=False)

    test_case.__test__ = True  # type: ignore[attr-defined]
