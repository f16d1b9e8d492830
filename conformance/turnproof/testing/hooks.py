"""The plugin itself. The first `Conformance` class that is collected registers it."""

from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

from turnproof.base.errors import BadInput, TurnproofError
from turnproof.runner.plan import Case
from turnproof.testing.answers import BASELINE, Answers, ItemOutcome, problem_of
from turnproof.testing.selecting import may_leave_out, may_select
from turnproof.testing.suite import Suite
from turnproof_reports import prose
from turnproof_reports.text import shell_command

if TYPE_CHECKING:
    from turnproof.testing.allure import AllureBridge

ARGUMENT = "turnproof_case"
_UNASKED = "..."
"""The one item of a class whose cases the selection leaves out, and whose target is not started."""
_NOT_RUN = ItemOutcome(
    "inconclusive",
    "INCONCLUSIVE\n  cause:  The case was not run, since something else was called in its place.\n"
    "  next:   Do not override `test_case`, and turn off any plugin that replaces the call.",
)


class _Class(NamedTuple):
    """pytest may collect one more than once, and outside its root folder ids are not unique."""

    file: Path
    name: str

    def seen_from(self, folder: Path) -> str:
        file = self.file.relative_to(folder) if self.file.is_relative_to(folder) else self.file
        return f"{file.as_posix()}::{self.name}"


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._suites: dict[_Class, Suite] = {}
        self._answers: dict[_Class, Answers] = {}
        self._wanted: set[_Class] = set()
        self._given: dict[str, ItemOutcome] = {}
        """For the id of each item of ours, its latest answer."""

    def plan(self, definition: pytest.Item, config_file: object) -> list[str]:
        """The names of a class's items."""
        key = _class_of(definition)
        try:
            if key not in self._suites:
                quick = self._config.getoption("turnproof_quick", False)
                self._suites[key] = Suite(definition.path.parent, config_file, quick=quick)
                self._config.add_cleanup(self._suites[key].close)
            suite = self._suites[key]
            if not suite.has_an_outline:
                if key not in self._wanted and may_leave_out(definition):
                    return [_UNASKED]
                suite.greet()
        except TurnproofError as error:
            # In place of an item, which `-k` or `--lf` would quietly leave out.
            text = _text_of(error)
            if self._allure is not None:
                self._allure.add_broken(key.seen_from(self._config.rootpath), text)
            raise pytest.Collector.CollectError(text) from None
        return [BASELINE, *suite.cases] if suite.may_have_unmatched else list(suite.cases)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Now that all tests are known, a target is asked for its cases if any may be selected."""
        others = [item for item in items if _name_of(item) is None]
        for item in [item for item in items if _name_of(item) == _UNASKED]:
            key, place = _class_of(item), items.index(item)
            if key in self._wanted:  # a fixture's parameters have made several
                del items[place]
            elif may_select(item, others, self._suites[key].possible_names()):
                self._wanted.add(key)
                items[place : place + 1] = _collected_again(item)

    def answer(self, item: pytest.Item, name: str) -> ItemOutcome:
        key = _class_of(item)
        try:
            self._suites[key].greet()
        except TurnproofError as error:
            answer = ItemOutcome("inconclusive", _text_of(error))
        else:
            if key not in self._answers:
                self._answers[key] = self._answers_for(key, item.session)
            answer = _NOT_RUN if name == _UNASKED else self._answers[key].of(name)
        # The steps are left out, since this is kept to the end.
        self._given[item.nodeid] = ItemOutcome(answer.state, answer.text)
        if self._allure is not None:
            self._allure.expect(self._suites[key], answer)
        return answer

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if case := self._case_of(item):
            item.extra_keyword_matches.update(case.rules)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if _name_of(item) is not None:
            self._given[item.nodeid] = _NOT_RUN

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        """This sees a report after every mark and plugin has shaped it, and before it is shown."""
        answer = self._given.get(report.nodeid)
        if answer is not None and answer.is_red and report.when == "call":
            is_hidden = report.skipped or hasattr(report, "wasxfail")
            if report.passed or (is_hidden and answer is not _NOT_RUN):
                report.outcome, report.longrepr = "failed", answer.text
                vars(report).pop("wasxfail", None)
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """An xdist worker may be killed before its clean-up."""
        for suite in self._suites.values():
            suite.close()

    def _answers_for(self, key: _Class, session: pytest.Session) -> Answers:
        def again(case: Case) -> str:
            place = key.seen_from(self._config.invocation_params.dir)
            return shell_command(["pytest", f"{place}::test_case[{case.id}]"])

        selected = {case.id: case for case in self._selected(key, session)}
        is_shared = hasattr(self._config, "workerinput")
        return Answers(self._suites[key], selected, again, is_shared=is_shared)

    def _selected(self, key: _Class, session: pytest.Session) -> Iterator[Case]:
        for item in session.items:
            case = self._case_of(item)
            if case and _class_of(item) == key and not item.get_closest_marker("skip"):
                yield case

    def _case_of(self, item: pytest.Item) -> Case | None:
        suite = self._suites.get(_class_of(item))
        return suite.cases.get(_name_of(item) or "") if suite else None

    @cached_property
    def _allure(self) -> "AllureBridge | None":
        if not self._config.getoption("allure_report_dir", None):
            return None
        from turnproof.testing.allure import AllureBridge

        return AllureBridge(self._config)


_KEY = pytest.StashKey[Plugin]()


def plugin_of(config: pytest.Config) -> Plugin:
    if _KEY not in config.stash:
        config.stash[_KEY] = Plugin(config)
        config.pluginmanager.register(config.stash[_KEY])
    return config.stash[_KEY]


def _text_of(error: TurnproofError) -> str:
    title = "BAD INPUT" if isinstance(error, BadInput) else "INCONCLUSIVE"
    return "\n".join(prose.problem_lines(title, problem_of(error)))


def _collected_again(stand_in: pytest.Item) -> list[pytest.Item]:
    collector = stand_in.getparent(pytest.Class)
    assert collector is not None
    report = collector.ihook.pytest_make_collect_report(collector=collector)
    if report.failed:
        collector.ihook.pytest_collectreport(report=report)
    items = [each for each in report.result if isinstance(each, pytest.Item) and _name_of(each)]
    for item in items:
        item.ihook.pytest_itemcollected(item=item)
    return items


def _class_of(item: pytest.Item) -> _Class:
    names = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return _Class(item.path, "::".join(names))


def _name_of(item: pytest.Item) -> str | None:
    name: str | None = getattr(getattr(item, "callspec", None), "params", {}).get(ARGUMENT)
    return name
