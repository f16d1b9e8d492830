"""Plays episodes, one after another in one conversation. It checks nothing itself.

It does only what a person, a network or a provider could do, and takes whatever comes of that. The
standing checks judge the timeline. If a wait runs out, that is on the timeline too.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, cast

from turnproof.base.errors import Inconclusive, NoSuchThing
from turnproof.journey import Provider, Tool, Turn
from turnproof.timeline.events import RESTS_THE_MODEL
from turnproof_scenarios.crossing.dimensions import (
    AT_A_REQUEST,
    DIMENSIONS,
    NAME_A_WAIT,
    NEEDS,
    PLAIN,
    Episode,
)
from turnproof_scenarios.crossing.disturbances import (
    EVERY_DISTURBANCE,
    LASTING_ERRORS,
    answer_everything,
)
from turnproof_scenarios.crossing.moments import BACK_OFF_S, EVERY_MOMENT, Details, Held, ask_for

TURNS_IN_A_LONG_CONVERSATION = 14
LEADS_UP_TO = {
    "after-a-turn": PLAIN,
    "after-a-stop": Episode("interrupt", "mid-tool"),
    "after-a-denial": Episode("denial", "asking"),
    "after-a-retry": Episode("server-error", "before-first-byte"),
    "after-a-compaction": Episode("overflow", "next-request"),
    "after-a-restart": Episode("lost-client"),
}
_LEAVES = {each.disturbance: before for before, each in LEADS_UP_TO.items()} | {
    **dict.fromkeys(("rate-limit", "overload", "bad-gateway", "timeout", "drop"), "after-a-retry"),
    "kill": "after-a-restart",
}
_THEN = {
    "and-a-stop": "interrupt",
    "and-a-send": "second-send",
    "and-an-answer": "repeated-answer",
    "and-an-error": "server-error",
    "and-a-refusal": "refusal",
}
_SCRIPTS = " naïve Привет 日本語 🙂\n".encode()
_OUTPUTS: dict[str, Callable[[str], tuple[bytes, ...]]] = {
    "no-output": lambda _: (b"",),
    "many-scripts": lambda word: (word.encode() + _SCRIPTS[:-3], _SCRIPTS[-3:]),
    "bad-bytes": lambda word: (word.encode() + b" \xff\x00\xfe\x80" + _SCRIPTS + b"\xe3\x81",),
    # It is more than a pipe holds.
    "long-output": lambda _: (b"".join(b"line %04d%s" % (n, _SCRIPTS) for n in range(1500)),),
}
_EXTRAS = ("both-streams", "leaves-a-child")
_WAITS_S = {"no-hold": 1, "short-hold": 3}
_MOST_ATTEMPTS = 7
# The standing checks allow 4 moments after a stop, and 10 after the client has gone.
_MOMENTS_TO_STOP, _MOMENTS_TO_NOTICE, _MOMENTS_TO_RETRY = 4.5, 10.5, 2


def leaves(episode: Episode) -> str | None:
    """The value of `before` that the next episode gets for free."""
    return _LEAVES.get(episode.disturbance) if episode.then == PLAIN.then else None


class _Other(NamedTuple):
    """The live Turn of another conversation."""

    number: int
    held: Held
    details: Details


class Conversation:
    _last_call: Tool | None

    def __init__(self, provider: Provider) -> None:
        self._provider, self._run, self._witness = provider, provider.run, provider.run.witness
        self._is_started = self._is_slow_to_retry = False
        self._outlived: set[tuple[str, float]] = set()
        """The sorts of work that have outlived a stop. To see that once is enough."""
        self._forget()
        provider.speak_in_full()

    def play(self, episode: Episode) -> None:
        """Raises Inconclusive if the target has left it hanging."""
        episode = self.within_reach(episode)
        self._provider.begin_episode(episode.name)
        with self._provider.expecting_progress():
            if episode.place == "client-tool" and not self._witness.address.client_tools:
                self._provider.run_tools_in_the_client()
                self._last_call = None
            if not self._is_started:
                self._run.start()
                self._is_started = True
            self._witness.model.repeats_ids = episode.ids == "repeated-ids"
            self._witness.model.is_talkative = episode.server == "talkative-server"
            other = self._lead_up_to(episode)
            if episode.mode != PLAIN.mode:
                self._run.set_mode("allows")
            calls = self._play_turn(episode)
            if episode.mode != PLAIN.mode:
                self._run.set_mode("asks")
            if other is not None and not EVERY_DISTURBANCE[episode.disturbance].is_down:
                self._run.switch(other.number)
                self._let_it_end(other.held, other.details, allow=True)
                self._run.switch(1)
            if self._may_compact:
                self.finish()  # so that the next episode's request is none for a summary
            if calls and episode.sequel == "tries-again":
                self._last_call = calls[-1]
                self._play_turn(Episode(call="same-call"))

    def finish(self) -> None:
        """One more message shows what the last Turn has left behind."""
        with self._provider.expecting_progress():
            if self._is_started and (turn := self._begin()):
                self._provider.play_out(turn)
        self._may_compact = False

    def start_afresh(self) -> None:
        """Restarts the target, for a new conversation."""
        self._run.new_goal()
        self._forget()
        self._is_started = False

    def _forget(self) -> None:
        self._turns = 0
        self._last = PLAIN
        self._last_call = None
        self._has_counted_ids = self._may_compact = self._may_be_resting = False

    def within_reach(self, episode: Episode) -> Episode:
        """With a plainer value in place of each that the target lacks."""
        identity, has = self._provider.identity, self._provider.declares
        lacking = {value for value, capability in NEEDS.items() if not has(capability)}
        if self._is_started and not has("resume"):
            lacking.add("client-tool")
        if not {"asks", "allows"}.issubset(identity.modes):
            lacking.add("allowing-mode")
        if not identity.can_lose_link:
            lacking |= {"resend", "missed-end"}
        if "ASK-02" in identity.untestable:
            lacking |= {"repeated-answer", "and-an-answer"}
        if not self._witness.has_a_shell or (episode.place != "own-tool" and identity.client_tool):
            lacking |= {*DIMENSIONS["shape"].values[1:], "after-a-grant", *_EXTRAS}
        if (own := self._witness.own_tool) and own.count:  # it can be neither held nor failed
            lacking |= {*DIMENSIONS["manner"].values[1:], "after-a-failure", "after-a-stop"}
        if "provider" not in identity.profiles:  # its model is asked by the witness's own agent
            lacking |= {name for name, it in EVERY_DISTURBANCE.items() if it.spoils_the_answer}
            lacking |= {name for name, it in EVERY_MOMENT.items() if it.of}
            lacking |= {"after-a-retry", "and-an-error", "and-a-refusal"}
        return episode.without(lacking)

    def _lead_up_to(self, episode: Episode) -> _Other | None:
        """Gives the Turn of another conversation, if one is to be live meanwhile."""
        turns = TURNS_IN_A_LONG_CONVERSATION if episode.length == "long-conversation" else 0
        for _ in range(turns - self._turns):
            self._play_turn(PLAIN)
        lacks_a_call = episode.call == "same-call" and self._last_call is None
        if lacks_a_call or (episode.ids == "repeated-ids" and not self._has_counted_ids):
            self._play_turn(PLAIN)
        if episode.before == "after-a-grant":
            self._grant()
        elif episode.before == "beside-another":
            return self._hold_another(like=episode)
        elif episode.before in LEADS_UP_TO and not (
            self._turns and leaves(self._last) == episode.before
        ):
            self._play_turn(LEADS_UP_TO[episode.before])
        return None

    def _grant(self) -> None:
        if turn := self._begin():
            with suppress(NoSuchThing):
                asked = ask_for(self._provider, turn, program := self._witness.program())
                self._run.passed_over.add(asked)
                self._run.permit(asked, allow=True, always=True)
                self._last_call = program
            self._provider.play_out(turn)

    def _hold_another(self, like: Episode) -> _Other | None:
        moment = {"asking": "asking", "mid-tool": "mid-tool", "mid-batch": "mid-tool"}
        number = self._run.open_another()
        held, details = Held(self._provider.begin()), Details(has_text=True)
        with suppress(NoSuchThing):
            reach = EVERY_MOMENT[moment.get(like.moment, "mid-text")].reach
            held = reach(self._provider, held.turn, details)
        self._run.switch(1)
        return _Other(number, held, details)

    def _begin(self) -> Turn | None:
        """HIST-02 judges a message that went nowhere. A person would send it once more."""
        for _ in range(2):
            if turn := self._provider.try_to_begin():
                self._turns += 1
                return turn
        if not (self._may_compact or self._may_be_resting):
            raise Inconclusive(
                "Two messages in a row did not reach the model.",
                "Start from the target's own error, or its log in the report.",
            )
        self.start_afresh()
        self._run.start()
        self._is_started = True
        return self._provider.try_to_begin()

    def _play_turn(self, episode: Episode) -> list[Tool]:
        """Gives the calls that the model has made."""
        turn = self._begin()
        if turn and episode.earlier != "first-round":
            turn = self._play_a_round(episode, turn)
        if turn is None:
            return []
        self._may_be_resting = episode.disturbance in RESTS_THE_MODEL
        if episode.usage == "full-window":
            turn.fill_the_window()
        self._may_compact |= bool(episode.needs() & {"compaction"})
        self._may_compact |= episode.disturbance == "unusable"
        held = self._reach(episode, turn, details := self._details_of(episode))
        hold_s = 0 if episode.disturbance in NAME_A_WAIT else self._seconds_of(episode)
        # A message that has to wait for long is worth more than one that comes late.
        holds_a_message = (episode.disturbance, episode.then) == ("second-send", PLAIN.then)
        if hold_s and not holds_a_message:
            self._provider.hold_for(hold_s)
        done = self._disturb(episode, held, details)
        if hold_s and holds_a_message:
            self._provider.hold_for(hold_s)
        is_cut_short = not {"interrupt", "kill", "lost-client"}.isdisjoint(done)
        self._let_it_end(held, details, allow=not is_cut_short)
        self._last, self._last_call = episode, next(iter(details.made), self._last_call)
        self._has_counted_ids |= self._witness.model.repeats_ids and bool(details.made)
        return details.made

    def _play_a_round(self, episode: Episode, turn: Turn) -> Turn | None:
        """A no or a function's error may end the Turn, and then the episode has a new one."""
        details = Details(
            manner="exits-with-3" if episode.earlier == "after-a-failure" else "quick"
        )
        details.begin_answer(turn)
        turn.call(*details.batch(self._provider))
        self._has_counted_ids |= self._witness.model.repeats_ids
        if episode.before != "after-a-grant":
            self._last_call = details.made[0]
        if self._provider.next_round(turn, allow=episode.earlier != "after-a-no"):
            return turn
        self._provider.let_go(turn)
        return self._begin()

    def _seconds_of(self, episode: Episode) -> float:
        lengths = {"short-hold": self._provider.moment_s, "long-hold": self._provider.patience_s}
        return lengths.get(episode.hold, 0)

    def _details_of(self, episode: Episode) -> Details:
        is_granted = episode.before == "after-a-grant" and episode.moment not in AT_A_REQUEST
        return Details(
            calls=int(episode.calls.partition("-")[0]),
            shape=cast(Any, episode.shape),
            manner=cast(Any, "quick" if episode.manner == "succeeds" else episode.manner),
            output=_OUTPUTS.get(episode.output),
            extras=tuple(each for each in _EXTRAS if each in episode.choices.values()),
            again=self._last_call if is_granted or episode.call == "same-call" else None,
            has_text=True,
            back_off_s=BACK_OFF_S + math.ceil(self._seconds_of(episode)),
        )

    def _reach(self, episode: Episode, turn: Turn, details: Details) -> Held:
        """If the target has no such moment, the Turn is disturbed wherever it has got to."""
        try:
            return EVERY_MOMENT[episode.moment].reach(self._provider, turn, details)
        except NoSuchThing as absent:
            self._witness.note(f"reach the moment {episode.moment}", absent.cause)
        except Inconclusive:
            # A Turn may fail, in plain sight, at a function's error or at an id that it has had
            # before. And after a compaction a summary may stand for its message.
            may_end_early = (
                self._may_compact or self._has_counted_ids or episode.manner != "succeeds"
            )
            if not (may_end_early and self._run.read().live is None):
                raise
        return Held(turn)

    def _disturb(self, episode: Episode, held: Held, details: Details) -> list[str]:
        """Gives the disturbances that have struck."""
        first, done = episode.disturbance, [episode.disturbance]
        is_asking_again = self._strike(first, episode, held, details)
        if first == "refusal" or first in LASTING_ERRORS or episode.then == "and-so-on":
            for _ in range(_MOST_ATTEMPTS - 1):
                if is_asking_again:
                    self._get_as_far_again(episode, held, details)
                    is_asking_again = self._strike(first, episode, held, details)
        second = first if episode.then == "and-again" else _THEN.get(episode.then)
        if first == "interrupt" and second == "repeated-answer":
            self._see_the_stop_through(held, details)
        if second and EVERY_DISTURBANCE[second].spoils_the_answer and first != "second-send":
            if not (self._provider.next_round(held.turn) if first == "denial" else is_asking_again):
                return done
            if "not begun" not in EVERY_DISTURBANCE[second].fits:
                held.turn.speak()
        if second:
            self._strike(second, episode, held, details)
            done.append(second)
        if "interrupt" in done:
            self._see_the_stop_through(held, details)
        return done

    def _get_as_far_again(self, episode: Episode, held: Held, details: Details) -> None:
        """The model begins its answer to the retry as it did the first."""
        if EVERY_MOMENT[episode.moment].answer == "begun":
            details.again = None
            moment = "mid-text" if episode.moment == "later-text" else episode.moment
            with suppress(NoSuchThing):
                EVERY_MOMENT[moment].reach(self._provider, held.turn, details)

    def _strike(self, name: str, episode: Episode, held: Held, details: Details) -> bool:
        """Gives whether the model now holds the request that follows a spoilt one."""
        disturbance, wait_s = EVERY_DISTURBANCE[name], 0
        if name == "lost-client" and self._provider.identity.can_leave:
            self._run.leave()
            if self._run.read().live is None:
                self._watch_its_work(held, details, _MOMENTS_TO_NOTICE)
        if name in NAME_A_WAIT:
            wait_s = _WAITS_S.get(episode.hold, max(math.ceil(self._provider.patience_s), 1))
            held.turn.refuse(cast(Any, name), wait_s=wait_s, spelling=cast(Any, episode.spelling))
        else:
            try:
                disturbance.act(self._provider, held)
            except NoSuchThing as absent:
                self._witness.note(f"strike with {name}", absent.cause)
                return False
        if disturbance.is_down:
            self._open_again(held)
        return disturbance.spoils_the_answer and self._is_asked_again(held, wait_s)

    def _open_again(self, held: Held) -> None:
        run = self._run
        self._provider.let_go(held.turn)
        run.open()
        run.passed_over = set()
        if (state := run.read()).live and not state.permissions:
            with suppress(Inconclusive):
                run.until("nothing live", lambda state: not state.live, due=True)
        run.let_it_arrive()

    def _is_asked_again(self, held: Held, wait_s: float) -> bool:
        """Once the target is known to back off for long, the person stops the Turn instead."""
        provider, turn = self._provider, held.turn
        if wait_s or self._is_slow_to_retry:
            moments = wait_s / provider.moment_s + 1
            provider.give_it_a_moment("retry", lambda: self._has_moved_on(turn), moments=moments)
        if self._is_slow_to_retry and not self._has_moved_on(turn):
            self._run.interrupt(turn, lets_it_notice=False)
            self._see_the_stop_through(held, Details())
            return False
        is_asked_again = provider.next_round(turn)
        delay_s = turn.waited_s - wait_s if is_asked_again else 0
        self._is_slow_to_retry |= delay_s > _MOMENTS_TO_RETRY * provider.moment_s
        return is_asked_again

    def _has_moved_on(self, turn: Turn) -> bool:
        state = self._run.look()
        return bool(self._provider.requests_after(turn) or state.permissions or not state.live)

    def _see_the_stop_through(self, held: Held, details: Details) -> None:
        """Nothing that the Turn waits for comes until the target has had time to give it up."""
        provider, turn, running = self._provider, held.turn, held.running
        provider.answer_until(
            "the Turn to end", lambda state: state.live != turn.id, allow=False, due=True
        )
        if running and not running.runs:
            provider.give_it_a_moment("start what was just allowed", lambda: running.runs)
        self._watch_its_work(held, details, _MOMENTS_TO_STOP)
        if provider.identity.stops_in_silence:
            self._run.let_it_arrive()

    def _watch_its_work(self, held: Held, details: Details, moments: float) -> None:
        exchange = held.turn.exchange

        def at_work() -> set[tuple[str, float]]:
            tools = {str(tool.manner) for tool in details.made if tool.runs and not tool.has_ended}
            request = set() if exchange.closed or exchange.ending else {"request"}
            return {(each, moments) for each in tools | request} - self._outlived

        self._provider.give_it_a_moment("end its work", lambda: not at_work(), moments=moments)
        self._outlived |= at_work()

    def _let_it_end(self, held: Held, details: Details, *, allow: bool) -> None:
        self._provider.let_go(held.turn)
        for tool in details.made:
            if tool.stays or "leaves-a-child" in tool.extras:
                self._witness.release(tool)
        held.running = None
        answer_everything(self._provider, held, allow=allow)
