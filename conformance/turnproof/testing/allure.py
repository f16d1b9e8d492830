"""Puts each case's steps into the result that allure-pytest writes for its item."""

import time

import allure_commons
import pytest
from allure_commons.model2 import Link, Status, StatusDetails, TestResult

from turnproof.testing.answers import ItemOutcome
from turnproof.testing.suite import Suite
from turnproof_reports.allure import CaseWriter, new_test

_RED = {"failed": Status.FAILED, "inconclusive": Status.BROKEN}


class AllureBridge:
    def __init__(self, config: pytest.Config) -> None:
        self._rule_link = dict(config.getoption("allure_link_pattern", [])).get("rule")
        self._expected: tuple[Suite, ItemOutcome] | None = None
        self._allure = allure_commons.plugin_manager
        self._allure.register(self)
        config.add_cleanup(lambda: self._allure.unregister(self))

    def expect(self, suite: Suite, answer: ItemOutcome) -> None:
        """The next result is that of this answer's item."""
        self._expected = suite, answer

    def add_broken(self, name: str, text: str) -> None:
        """allure-pytest leaves out an error in collection, so its report would be green."""
        test = new_test("pytest", name, Status.BROKEN, time.time())
        test.statusDetails = StatusDetails(message=text)
        self._allure.hook.report_result(result=test)

    @allure_commons.hookimpl(tryfirst=True)
    def report_result(self, result: TestResult) -> None:
        if self._expected is None:
            return
        (suite, answer), self._expected = self._expected, None
        pytests_own = result.status, result.statusDetails
        if answer.finished is not None:
            writer = CaseWriter(suite.rule_texts, suite.rule_bases, suite.scenario_texts)
            writer.fill(result, answer.finished.result, answer.finished.trace)
            for name, content in writer.files.items():
                self._allure.hook.report_attached_data(body=content, file_name=name)
            if self._rule_link:
                rules = answer.finished.result.rules
                result.links += [Link("rule", self._rule_link.format(r), r) for r in rules]
        if answer.is_red:
            result.status = _RED[answer.state]
            result.statusDetails = StatusDetails(message=answer.text)
        elif pytests_own[0] in _RED.values():  # a fixture's fault, or --runxfail
            result.status, result.statusDetails = pytests_own
