"""The protocol adapter."""

from pathlib import Path

import turnproof_ref
from turnproof import protocol
from turnproof_ref.app.runtime import STORES
from turnproof_ref.surfaces.adapter.monitor import MonitorVerbs
from turnproof_ref.surfaces.adapter.screen import SCREEN, ScreenVerbs

_EVERYWHERE = ("todo-admin", "bounded-summary", "causal-wait", "quota-limit", "strict-restore")
_WITH_LEASES = ("hard-lease", "block-under-lease")
_WITH_RUNS = ("headless", "ordered-updates", "resume", "takeover")


class Adapter(MonitorVerbs, ScreenVerbs):
    """Through the CLI it has only the profiles that need no send."""

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        has_runs = not self._through_cli
        everywhere = _EVERYWHERE + _WITH_RUNS * has_runs
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name="reference" if has_runs else "reference-cli",
            version=turnproof_ref.__version__,
            profiles=("monitor", *("interactive", "workbench", "stop") * has_runs),
            stores=tuple(
                protocol.Store(name=n, capabilities=everywhere + _WITH_LEASES * (n != "markdown"))
                for n in STORES
            ),
            screen=SCREEN if has_runs else None,
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        self.address(Path(call.folder), call.witness.agent if call.witness else None)
        return super().open(call)

    def close(self, call: protocol.Close) -> protocol.Done:
        self.leave_run()
        return super().close(call)
