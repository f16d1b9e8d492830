"""The pytest plugin that turns the planned cases into items. It is loaded in every worker."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import pytest

from turnproof.connection import Adapter
from turnproof.journey.catalogue import catalogue_packages, load_catalogue
from turnproof.journey.recorder import current
from turnproof.runner.case import run_case
from turnproof.runner.events import ORDERS_FILE, Orders
from turnproof.runner.plan import Case

pytest.register_assert_rewrite(*catalogue_packages())


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        self.orders = msgspec.json.decode(self.path.read_bytes(), type=Orders)
        self.adapter = Adapter(self.orders.launch)
        for case in self.orders.cases:
            item = CaseItem.from_parent(self, name=case.id)
            item.case, item.file = case, self
            yield item

    def teardown(self) -> None:
        self.adapter.close()


class CaseItem(pytest.Item):
    case: Case
    file: CaseFile

    def runtest(self) -> None:
        scratch = Path(self.file.orders.scratch)
        finished = run_case(load_catalogue(), self.case, self.file.adapter, scratch)
        self.user_properties.append(("turnproof", msgspec.json.encode(finished).decode()))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> CaseFile | None:
    return CaseFile.from_parent(parent, path=file_path) if file_path.name == ORDERS_FILE else None


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    if recorder := current.get(None):
        recorder.compared(op, left, right)


def pytest_assertion_pass(orig: str) -> None:
    if recorder := current.get(None):
        recorder.held(" ".join(orig.split()))
