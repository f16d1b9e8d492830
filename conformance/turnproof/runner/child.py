"""The pytest child: `child PYTEST_ARGUMENT...`. Orders come on stdin, and events go to stdout."""

# ruff: noqa: E402
import gc
import os
import sys
from typing import IO, TYPE_CHECKING, Any, cast

gc.set_threshold(50_000)  # with the default, a tenth of its start is a search for cycles

import msgspec
import pytest

from turnproof.hosts.launch import Launch
from turnproof.runner.events import ON_REQUEST, ORDERS_KEY, Causes, Update

if TYPE_CHECKING:  # pytest must be the first to import it, to rewrite its asserts
    from turnproof.runner.plugin import Cases

_decode = msgspec.json.Decoder(str | bool | Launch | Causes).decode


class Relay:
    def __init__(self, events: IO[bytes], orders: str) -> None:
        self._events = events
        self._orders = orders

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        parser.addoption(ON_REQUEST, action="store_true")

    def pytest_configure(self, config: pytest.Config) -> None:
        setattr(config, ORDERS_KEY, self._orders)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if not session.config.getoption(ON_REQUEST):
            return None
        items = {item.name: item for item in session.items}
        cases = cast("Cases", session.items[0].parent)
        for line in sys.stdin.buffer:
            request: str | bool | Launch | Causes = _decode(line)
            if isinstance(request, list):
                cases.shows_alone.update(request)
                continue
            if isinstance(request, Launch):
                cases.switch_to(request)
            if not isinstance(request, str):
                self._send(cases.settle(keeps_running=request is True))
                continue
            item = items.get(request) or cases.item_for(request)
            # With its parent named as the next, pytest leaves the adapter running.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
            item.user_properties.clear()
            if session.testsfailed:  # a fault of ours, and no event has been sent
                break
        return True

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: list[Any]) -> None:
        """A worker has turnproof installed, so xdist need copy nothing to a folder of its own."""
        config.pluginmanager.getplugin("dsession").nodemanager.roots = []
        for spec in specs:
            spec.chdir = None if spec.chdir == "pyexecnetcache" else spec.chdir

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        is_remote = bool(not spec.popen or spec.python or spec.chdir)
        orders = msgspec.json.decode(self._orders)
        if is_remote:  # it reads its own files, so ours need not cross the network
            orders["launch"]["secrets"] = []
        given = msgspec.json.encode(orders).decode()
        node.workerinput |= {ORDERS_KEY: given, "turnproof_is_remote": is_remote}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            for _, encoded in report.user_properties:
                self._send(msgspec.Raw(str(encoded)))
        report.user_properties.clear()  # pytest keeps every report

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self._send(Update(lost_case=crashitem.partition("::")[2]))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error is not None:
            self._send(Update(lost_worker=True))

    def _send(self, event: Update | msgspec.Raw) -> None:
        self._events.write(msgspec.json.encode(event) + b"\n")
        self._events.flush()


def main() -> int:
    with os.fdopen(os.dup(1), "wb") as events:
        os.dup2(2, 1)
        orders = sys.stdin.buffer.readline().decode()
        return pytest.main(sys.argv[1:], plugins=[Relay(events, orders)])


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # the caller is waiting, and there is nothing to put away
