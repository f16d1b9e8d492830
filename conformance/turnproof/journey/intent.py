"""The verbs of the `intent` profile, as a journey uses them."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from turnproof import protocol
from turnproof.connection import Adapter
from turnproof.journey.goal import Goal
from turnproof.journey.observed import Observed
from turnproof.journey.places import Places
from turnproof.journey.recorder import CallRefused, Recorder
from turnproof.journey.run import Run
from turnproof.protocol import Checkpoint, Done, IntentState, Receipt, Worked
from turnproof.protocol.intent import Verdict, WorkKind


class Intent(Observed):
    @property
    def workspace(self) -> Path:
        return Path(self._opening.folder) / "workspace"

    def files(self) -> list[str]:
        """What is in the workspace, as the harness sees it for itself."""
        paths = (path.relative_to(self.workspace) for path in self.workspace.rglob("*.txt"))
        names = sorted(path.as_posix() for path in paths)
        seen = f"{len(names)} files" if self.workspace.exists() else "it does not exist"
        self.witness.note("witness: look at the workspace", seen)
        return names

    # Preparation.

    def propose(self, *items: str, permissive: bool = False) -> Checkpoint:
        request = protocol.Propose(
            items=items,
            workspace=str(self.workspace),
            allowed=(self._witness.tools.program,),
            permissive=permissive,
        )
        self._prepare(request, Done)
        return self.read().current

    def approved(self, *items: str) -> Checkpoint:
        """Approves the current Checkpoint, or a new one of these items."""
        checkpoint = self.propose(*items) if items else self.read().current
        self._prepare(protocol.Decide(verdict="approve", checkpoint=checkpoint.id), Done)
        return checkpoint

    def read(self) -> IntentState:
        return self._prepare(protocol.ReadIntent(), IntentState)

    def receipt(self, worked: Worked) -> Receipt:
        matches = [each for each in self.read().receipts if each.id == worked.receipt]
        if len(matches) != 1:
            raise self._recorder.unprepared(f"has {worked.receipt} {len(matches)} times")
        return matches[0]

    # Calls that a rule judges.

    def decide(self, verdict: Verdict, checkpoint: Checkpoint, **fields: Any) -> None:
        self._ask(protocol.Decide(verdict=verdict, checkpoint=checkpoint.id, **fields), Done)

    def correct(self, text: str, **fields: Any) -> Checkpoint:
        """The Checkpoint that is current afterwards."""
        self._ask(protocol.Correct(text=text, **fields), Done)
        return self.read().current

    def gate(self, line: str | None = None) -> str | None:
        """What it shows next, or None if it refused the line."""
        if line is None:
            return self._prepare(protocol.Gate(), protocol.Prompt).text
        try:
            return self._ask(protocol.Gate(line=line), protocol.Prompt).text
        except CallRefused:
            return None

    def work(self, kind: WorkKind, under: Checkpoint, **fields: Any) -> Worked:
        return self._ask(self.order(kind, under, **fields), Worked)

    def order(self, kind: WorkKind, under: Checkpoint, **fields: Any) -> protocol.Work:
        given: dict[str, Any] = {"checkpoint": under.id, "intent_hash": under.intent_hash} | fields
        return protocol.Work(kind=kind, **given)

    def _readback(self) -> IntentState:
        return self.read()

    def _comparable(self, readback: IntentState) -> object:
        def by_id(rows: Any) -> dict[str, object]:
            return {row.id: msgspec.to_builtins(row) for row in rows}

        return {
            "checkpoints": by_id(replace(each, native=None) for each in readback.checkpoints),
            "tasks": by_id(readback.tasks),
            "receipts": by_id(readback.receipts),
            "authority": readback.authority,
            "stored": readback.stored,
        }


class Whole(Run):
    """One Goal with all its parts, for the `composition` profile."""

    def __init__(
        self, adapter: Adapter, recorder: Recorder, opening: protocol.Open, places: Places
    ) -> None:
        super().__init__(adapter, recorder, opening, places)
        self.goal = Goal(adapter, recorder, opening, places)
        self.intent = Intent(adapter, recorder, opening, places)
        self._leftovers.push(self.intent._leftovers)

    def new_goal(self) -> None:
        super().new_goal()
        self.goal = Goal(self._adapter, self._recorder, self._opening, self._places)
        self.intent._opening = self._opening
