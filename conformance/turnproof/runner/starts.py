"""Gives each case of a worker a start of its target, and watches every start afterwards.

A fault may show seconds after the case that caused it. So a target behind our own client is left
running for at least `watch_s` after each case, while the next cases go on, and every case is judged
once more when its start ends. A result is therefore given at once, and may be given again.

A case that ends the target's process would cut short the watch on earlier ones, so it gets a start
that is no longer being watched. A break counts on whichever start it shows. The first of each kind
is played again on a fresh start, to tell whether it needs an earlier case, or is a race. The
workers of a run tell each other what came of that.

A start of a real agent costs as much as ten cases, so one that is at rest serves the next case.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from turnproof.catalogue.loading import Catalogue
from turnproof.hosts.launch import Launch
from turnproof.hosts.start import Start
from turnproof.runner.case import Finished, Play, finished_with, in_a_few_words
from turnproof.runner.events import Cause
from turnproof.runner.plan import Case
from turnproof.session.adapter import Adapter
from turnproof.timeline import Sent

_MOST_CASES = 30  # since a target may keep every conversation in memory
_CASES_IN_A_LONG_ONE = 6
_MOST_STARTS = 12
_LONGEST_REST_S = 30.0
_END_THE_PROCESS = {"leave", "restart_with", "use_its_own_step_limit"}
_CHANGE_ITS_SETTINGS = {"set_limits", "add_mcp_server", "run_tools_in_the_client"}


@dataclass(eq=False)
class _Tries:
    """The plays of one case."""

    plays: list[Play] = field(default_factory=list)
    note: str | None = None
    after: Sequence[Case] = ()
    """The earlier cases without which it does not break."""
    must_recur: bool = False

    def finished(self) -> Finished:
        finished = finished_with(self.plays, self.note, must_recur=self.must_recur)
        finished.result.after = tuple(each.id for each in self.after)
        return finished


@dataclass(eq=False)
class _Running:
    adapter: Adapter
    cases: list[Case] = field(default_factory=list)
    plays: dict[Play, _Tries] = field(default_factory=dict)
    deadlines: dict[Play, float] = field(default_factory=dict)
    """For each play that is still being watched, until when."""
    takes_more: bool = True
    used_at: float = field(default_factory=time.monotonic)

    @property
    def watched_until(self) -> float:
        return max(self.deadlines.values(), default=0.0)


class Starts:
    def __init__(
        self, catalogue: Catalogue, launch: Launch, scratch: Path, shows_alone: dict[Cause, bool]
    ) -> None:
        self._catalogue, self._launch, self._scratch = catalogue, launch, scratch
        self._own_adapter = Adapter(launch)
        self._running: list[_Running] = []
        self._changed: dict[_Tries, None] = {}
        self._shows_alone = shows_alone
        """For each kind of break that has been tried on a fresh start, whether it showed there."""
        self._shares_among_the_long = True

    @property
    def watched(self) -> list[str]:
        """The cases whose result is not to be relied on yet."""
        return [play.case.id for each in self._running for play in each.deadlines]

    def run(self, case: Case) -> list[Finished]:
        """The results of earlier cases that have changed, and then its own."""
        if not self._launch.is_our_client:
            return [finished_with([Play(self._catalogue, case, self._own_adapter, self._scratch)])]
        tries, running = _Tries(), self._start_for(case)
        earlier = list(running.cases)
        first = self._play(case, running, tries).result
        causes = {(each.rule, each.failure.check) for each in first.breaks}
        if self._launch.confirms and first.breaks:
            self._confirm(case, tries, causes)
        elif not earlier:
            self._shows_alone |= dict.fromkeys(causes, True)
        elif first.outcome == "inconclusive":
            self._shares_among_the_long &= not case.is_long  # such tries cost more than starts do
            self._play(case, self._new_start(case), tries)
            tries.note = f"Its first try, after other cases, was {in_a_few_words(first)}"
            if self._launch.confirms and (breaks := tries.plays[-1].result.breaks):
                self._confirm(case, tries, {(each.rule, each.failure.check) for each in breaks})
        elif not causes <= self._shows_alone.keys():
            shows_alone = self._breaks_again(case, [], first.broken_rules, tries)
            self._shows_alone |= dict.fromkeys(causes, shows_alone)
            if not shows_alone:
                self._explain(case, earlier, first.broken_rules, tries)
        elif not all(self._shows_alone.get(cause, True) for cause in causes):
            tries.after = earlier
        self._see_to_the_watched()
        self._changed.pop(tries, None)
        return [*self._news(), tries.finished()]

    def settle(self, *, keeps_running: bool = False) -> list[Finished]:
        """Waits until every case has been watched, and gives the results that have changed."""
        for running in self._running:
            running.takes_more &= keeps_running
        self._wait_until(max((each.watched_until for each in self._running), default=0))
        return self._news()

    def close(self) -> None:
        self._own_adapter.close()
        while self._running:
            self._end(self._running[0])

    def _play(self, case: Case, running: _Running, tries: _Tries | None) -> Play:
        play = Play(self._catalogue, case, running.adapter, self._scratch)
        running.cases.append(case)
        if tries is not None:
            tries.plays.append(play)
            running.plays[play] = tries
            if play.timeline.of(Sent):
                running.deadlines[play] = time.monotonic() + self._launch.watch_s
        served = sum(_CASES_IN_A_LONG_ONE if each.is_long else 1 for each in running.cases)
        is_spent = served >= _MOST_CASES or not self._launch.serves_several_cases
        is_spent |= case.is_long and not self._may_share(case)
        running.takes_more, running.used_at = play.went_well and not is_spent, time.monotonic()
        return play

    def _confirm(self, case: Case, tries: _Tries, causes: set[Cause]) -> None:
        """A cause that has shown in all three tries of another case needs no more."""
        known = {cause for cause, has_recurred in self._shows_alone.items() if has_recurred}
        rules = {rule for rule, _ in known} if case.is_long else set()  # a try takes minutes
        if all(cause in known or cause[0] in rules for cause in causes):
            return
        tries.must_recur = True
        again = [self._play(case, self._new_start(case), tries).result for _ in range(2)]
        for rule, check in causes:
            self._shows_alone[rule, check] = all(rule in each.broken_rules for each in again)

    def _breaks_again(
        self, case: Case, earlier: Sequence[Case], rules: Iterable[str], tries: _Tries | None
    ) -> bool:
        """On a fresh start, after those cases."""
        running = self._new_start(case)
        for other in earlier:
            self._play(other, running, None)
        broken = self._play(case, running, tries).result.broken_rules
        running.takes_more &= not earlier
        return not set(rules).isdisjoint(broken)

    def _explain(self, case: Case, earlier: list[Case], rules: list[str], tries: _Tries) -> None:
        if case.is_long:  # a search for the culprit would take many minutes
            tries.after = earlier
            tries.note = "It held on a fresh start, so it is racy or needs an earlier case."
            return
        if not self._breaks_again(case, earlier, rules, tries):
            tries.note = "It is racy: it broke in 1 of 3 tries, of which 2 came after other cases."
            return
        while len(earlier) > 1:
            halves = earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2]
            enough = (half for half in halves if self._breaks_again(case, half, rules, None))
            if (fewer := next(enough, None)) is None:
                break
            earlier = fewer
        tries.after, names = earlier, ", ".join(each.id for each in earlier)
        tries.note = f"It held on a fresh start, and broke on each that had first served {names}."

    def _start_for(self, case: Case) -> _Running:
        for running in self._running:
            running.takes_more &= running.adapter.can_serve_another_case
            # To find which earlier case a short one needs, each must be quick to play again.
            running.takes_more &= case.is_long or not any(each.is_long for each in running.cases)
        self._see_to_the_watched()
        if self._calls(case, _CHANGE_ITS_SETTINGS):
            return self._new_start(case)
        free = [each for each in self._running if each.takes_more and self._may_share(case)]
        if case.is_long or case.restarts_the_target or self._calls(case, _END_THE_PROCESS):
            free = [each for each in free if not each.deadlines]
        return max(free, key=lambda each: each.watched_until) if free else self._new_start(case)

    def _may_share(self, case: Case) -> bool:
        return not case.is_long or (self._shares_among_the_long and not case.stands_alone)

    def _calls(self, case: Case, methods: set[str]) -> bool:
        journey = self._catalogue.scenarios[case.scenario].journey
        return not methods.isdisjoint(journey.__code__.co_names)

    def _new_start(self, case: Case) -> _Running:
        self._see_to_the_watched()  # the tries of one case may take minutes
        if len(self._running) >= _MOST_STARTS:
            oldest = min(self._running, key=lambda each: each.watched_until)
            oldest.takes_more = False
            self._wait_until(oldest.watched_until)
        start = Start(self._scratch, self._launch.call_limit_s)
        launch = replace(self._launch, starts_late=self._calls(case, _CHANGE_ITS_SETTINGS))
        self._running.append(_Running(Adapter(launch, start)))
        return self._running[-1]

    def _wait_until(self, deadline: float) -> None:
        while (left_s := deadline - time.monotonic()) >= 0:
            time.sleep(min(left_s, 0.2) + 0.001)
            self._see_to_the_watched()
        self._see_to_the_watched()

    def _give_up_the_unused(self) -> None:
        """Each may hold half a gigabyte. The latest stays, since it saves the next case a start."""
        resting = [each for each in self._running if each.takes_more and not each.deadlines]
        for running in sorted(resting, key=lambda each: each.used_at)[:-1]:
            running.takes_more = time.monotonic() - running.used_at < _LONGEST_REST_S

    def _see_to_the_watched(self) -> None:
        self._give_up_the_unused()
        for running in list(self._running):
            due = [play for play, until in running.deadlines.items() if until < time.monotonic()]
            for play in due:
                del running.deadlines[play]
            is_over = not (running.takes_more or running.deadlines)
            for play in running.plays if is_over else due:
                if play.judge():
                    self._changed[running.plays[play]] = None
            if is_over:
                self._end(running)

    def _end(self, running: _Running) -> None:
        self._running.remove(running)
        assert running.adapter.start is not None
        with closing(running.adapter.start):
            running.adapter.close()

    def _news(self) -> list[Finished]:
        changed, self._changed = self._changed, {}
        return [tries.finished() for tries in changed]
