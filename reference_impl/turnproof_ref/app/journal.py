"""One Run in its store: load, decide, commit, and only then publish."""

from collections.abc import Callable

from turnproof_ref.app.intent.steering import previous_checkpoint
from turnproof_ref.app.projection import Event, Subscription, Update
from turnproof_ref.app.runtime import Runtime, StoreError
from turnproof_ref.kernel.facts import Decided, Facts, Result
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.kernel.runs.scene import Caller, Scene, turn_in_hand
from turnproof_ref.kernel.runs.turns import has_lost_authority, recover
from turnproof_ref.kernel.runs.view import View, view_of
from turnproof_ref.records import Entry, Operation, Run
from turnproof_ref.stores.port import Presence, Transaction


class Journal:
    run: Run
    view: View
    facts: Facts
    has_lost_authority: bool

    def __init__(self, runtime: Runtime, presence: Presence, run_id: str, has_agent: bool) -> None:
        self.preparing = False
        self.trouble: str | None = None
        self.entries: list[Entry] = []
        self.unstored: dict[str, Operation] = {}
        """Our Operations that are pending, or whose settlement the store would not take."""
        self.folder = runtime.folder
        self._runtime = runtime
        self._presence = presence
        self._run_id = run_id
        self._has_agent = has_agent
        self._awaited: list[str] = []
        self._subscriptions: list[Subscription] = []
        self._published: Update | None = None
        self._load()

    @property
    def is_ours(self) -> bool:
        return self.run.owner == self._presence.token

    def decide(
        self, rule: Callable[[Scene], Decided[Result]], request_id: str | None = None
    ) -> Result:
        return self._runtime.transact(
            lambda facts, loaded: rule(self._scene(facts, loaded, request_id))
        )

    def announce(self, operation: Operation) -> None:
        """Has it published once it has settled, here or in the store."""
        self.unstored[operation.key] = operation
        if operation.key not in self._awaited:
            self._awaited.append(operation.key)

    def stored(self, request_id: str) -> Operation | None:
        return self._runtime.row(Operation, request_id)

    def operations(self) -> list[Operation]:
        stored = self._runtime.rows(Operation)
        known = self.unstored | {each.key: each for each in stored if each.run == self._run_id}
        return list(known.values())

    def subscribe(self, subscription: Subscription) -> None:
        self.refresh()
        subscription.put(Update(self.view, tuple(self.entries), self.trouble))
        self._subscriptions.append(subscription)

    def refresh(self) -> None:
        """The view goes out before the Operations, so that `applied` never meets an older view."""
        known, self.trouble, stored = len(self.entries), None, []
        try:
            stored = self._load()
        except StoreError as error:
            self.trouble = error.reason.detail
        update = Update(self.view, tuple(self.entries[known:]), self.trouble)
        if update != self._published:
            self._published = Update(self.view, (), self.trouble)
            self._publish(update)
        self._publish_settled(stored)

    def _publish_settled(self, stored: list[Operation]) -> None:
        found = self.unstored | {operation.key: operation for operation in stored}
        for key in [key for key in self._awaited if found[key].status != "pending"]:
            self._awaited.remove(key)
            self._publish(found[key])
        for operation in stored:
            del self.unstored[operation.key]

    def _publish(self, event: Event) -> None:
        self._subscriptions = [each for each in self._subscriptions if not each.closed]
        for subscription in self._subscriptions:
            subscription.put(event)

    def _load(self) -> list[Operation]:
        """Takes in what any process has committed, and returns the awaited Operations."""

        def read(facts: Facts, loaded: Transaction) -> Decided[list[Operation] | None]:
            scene = self._scene(facts, loaded, None)
            if writes := recover(scene).writes:
                return Decided(None, writes)
            numbers = range(len(self.entries), scene.run.entries)
            entries = [loaded.get(Entry, f"{self._run_id}/{number}") for number in numbers]
            if None in entries:
                raise StoreError(
                    f"A part of the transcript of {self._run_id} is missing.",
                    "Put back a copy of the Goal's folder from before the damage.",
                )
            stored = [loaded.get(Operation, key) for key in self._awaited]
            self.run, self.view, self.facts = scene.run, view_of(scene), facts
            self.has_lost_authority = has_lost_authority(scene)
            self.entries += filter(None, entries)
            return Decided(list(filter(None, stored)))

        while (stored := self._runtime.transact(read)) is None:
            pass
        return stored

    def _scene(self, facts: Facts, loaded: Transaction, request_id: str | None) -> Scene:
        run = loaded.get(Run, self._run_id)
        if run is None:
            raise Refused(Problem.UNKNOWN_RUN)
        return Scene(
            facts,
            run,
            turn_in_hand(run),
            Caller(self._presence.token, self._has_agent, self.preparing),
            self._runtime.is_alive(run.owner),
            None if request_id is None else loaded.get(Operation, request_id),
            None if request_id is None else previous_checkpoint(facts, loaded),
        )
