"""The protocol adapter."""

from pathlib import Path

import turnproof_ref
from turnproof import protocol
from turnproof_ref.app.runtime import STORES
from turnproof_ref.surfaces.adapter.durability import DurabilityVerbs
from turnproof_ref.surfaces.adapter.intent import IntentVerbs
from turnproof_ref.surfaces.adapter.monitor import MonitorVerbs
from turnproof_ref.surfaces.adapter.screen import SCREEN, ScreenVerbs

_EVERYWHERE = ("todo-admin", "bounded-summary", "causal-wait", "quota-limit", "strict-restore")
_WITH_LEASES = ("hard-lease", "block-under-lease", "fencing")
_DURABLE = ("crash-points", "scheduler")
_WITH_INTENT = ("semantic-corrections", "clients")
_WITH_RUNS = ("headless", "ordered-updates", "resume", "takeover")


class Adapter(MonitorVerbs, IntentVerbs, ScreenVerbs, DurabilityVerbs):
    """Through the CLI it has only the profiles that need no send."""

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        has_runs = not self._through_cli
        everywhere = _EVERYWHERE + _WITH_INTENT + _DURABLE + (_WITH_RUNS if has_runs else ())
        with_runs = (
            ("interactive", "workbench", "stop", "consent", "composition") if has_runs else ()
        )
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name="reference" if has_runs else "reference-cli",
            version=turnproof_ref.__version__,
            profiles=("monitor", "intent", "durability", *with_runs),
            stores=tuple(
                protocol.Store(
                    name=n,
                    capabilities=everywhere + (_WITH_LEASES if n != "markdown" else ()),
                    postgres=n == "postgres",
                )
                for n in STORES
            ),
            screen=SCREEN if has_runs else None,
            clients=("cli", "text-gate", "http") + (("workbench",) if has_runs else ()),
            clients_with_ids=("cli", "http"),
            can_leave=has_runs,
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        self.lift_trap()
        self.leave_clients()
        self.address(Path(call.folder), call.witness.agent if call.witness else None)
        return super().open(call)

    def close(self, call: protocol.Close) -> protocol.Done:
        self.lift_trap()
        self.leave_run()
        self.leave_clients()
        return super().close(call)


def serve_protocol(*, through_cli: bool) -> None:
    protocol.serve(Adapter(through_cli=through_cli))
