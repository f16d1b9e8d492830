"""Plays walks on one target."""

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from turnproof.base.errors import Inconclusive, NoSuchThing
from turnproof.base.redaction import without_secrets
from turnproof.catalogue.loading import load_catalogue
from turnproof.catalogue.scenario import Requirement, Variant
from turnproof.runner.as_test import as_test
from turnproof.runner.explorer.model import Model, Move, Walk, sort_of
from turnproof.runner.judging import judge
from turnproof.runner.story import told
from turnproof.session.adapter import Adapter
from turnproof.session.driver import Driver
from turnproof.session.playthrough import Ending, Playthrough
from turnproof.session.recorder import Recorder, RuleBroken
from turnproof_reports.evidence import Break, Failure


@dataclass
class Walker:
    model: type[Model]
    rules: dict[str, Requirement]
    stores: dict[str, tuple[str, ...]]
    """Each store that may be used, with its capabilities."""
    adapter: Adapter
    scratch: Path
    profile: str
    checks: Counter[str] = field(default_factory=Counter)
    """How often each rule was checked and held."""
    restart_s: float = 0.0
    absent: dict[tuple[str, str], str] = field(default_factory=dict)
    """For a store and a sort of move, how the target said that it has no such thing."""
    skipped: dict[str, str] = field(default_factory=dict)
    """For a rule, why some of its checks do not apply."""

    def possible(self, walk: Walk) -> Walk:
        """Without the steps that the target lacks, and those that are not legal when they come."""
        state = self.model(walk.start, self.stores[walk.store])
        offered = (m for m in walk.steps if (walk.store, sort_of(state, m)) not in self.absent)
        return replace(walk, steps=tuple(filter(state.advance, offered)))

    def start(self, walk: Walk) -> "Playing":
        peer = self.model.needs_peer(walk.steps)
        variant = Variant(peer=peer, hard_leases=walk.hard_leases, quota=walk.quota)
        recorder = Recorder(self.rules, keep_answers=False)
        playthrough = Playthrough(self.adapter, recorder, self.scratch, walk.store, variant)
        state = self.model(variant, self.stores[walk.store])
        return Playing(self, replace(walk, steps=()), state, playthrough)

    def play(self, walk: Walk) -> "Playing":
        """The steps must be legal. They are played up to the first that ends badly."""
        playing = self.start(walk)
        for move in walk.steps:
            if playing.ending is None:
                playing.take(move)
        playing.finish()
        return playing


@dataclass
class Playing:
    walker: Walker
    walk: Walk
    """The steps that have been taken."""
    state: Model
    playthrough: Playthrough
    lacks_its_last_step: bool = False
    """The target has no such thing. The step may be half made, so the walk ends there."""
    _proven: set[str] = field(default_factory=set)

    @property
    def ending(self) -> Ending:
        return self.playthrough.ending

    @property
    def failure(self) -> Failure | None:
        """Numbered by the walk's steps, each of which may be several calls."""
        broken = self.ending
        if not isinstance(broken, RuleBroken):
            return None
        failure, rule = broken.failure, load_catalogue().requirements[broken.rule_id]
        if not failure.sentence:
            failure = told(failure, rule, self.playthrough.timeline(), at_s=broken.at_s)
        failure = self.playthrough.in_plain_words(failure)
        return without_secrets(replace(failure, step=len(self.walk.steps)))

    @property
    def as_test(self) -> str | None:
        """A failed walk through a conversation, for the fixture `agent`."""
        if not isinstance(broken := self.ending, RuleBroken):
            return None
        found, timeline = Break(broken.rule_id, broken.failure), self.playthrough.timeline()
        return without_secrets(as_test(timeline, found, is_standing=bool(broken.failure.cause)))

    def take(self, move: Move) -> None:
        self.walk = replace(self.walk, steps=(*self.walk.steps, move))
        starts, started = self.walker.adapter.starts, time.perf_counter()
        self.playthrough.play(lambda it: self._perform(it, move), [self.state.session])
        self._judge_the_timeline()
        if self.walker.adapter.starts != starts:
            self.walker.restart_s += time.perf_counter() - started

    def finish(self) -> None:
        if self.walk.steps and (last_step := getattr(self.state, "finish", None)):
            self.playthrough.play(last_step, [self.state.session])
        self.playthrough.finish()
        self._judge_the_timeline()  # with the last readback
        self.walker.checks += self.playthrough.recorder.blocks_held
        self.walker.checks.update(self._proven.intersection(self.walker.rules))
        self.walker.skipped = self.playthrough.recorder.skipped | self.walker.skipped

    def _judge_the_timeline(self) -> None:
        playthrough, walker = self.playthrough, self.walker
        if playthrough.identity is None or isinstance(self.ending, RuleBroken):
            return
        proves = getattr(self.state, "proves", None)  # if it leaves all to the standing checks
        about = playthrough.timeline(), playthrough.identity, self.walk.store
        try:
            findings = judge(
                load_catalogue(), *about, proves or walker.rules, is_generated=bool(proves)
            )
        except Inconclusive as error:
            playthrough.ending = error
            return
        self._proven = set(findings.proven)
        for broken in findings.breaks[:1]:
            playthrough.ending = RuleBroken(broken.rule, broken.failure)
            self.lacks_its_last_step = False

    def _perform(self, driver: Driver, move: Move) -> None:
        sort = sort_of(self.state, move)
        try:
            self.state.perform(driver, move)
        except NoSuchThing as absent:
            self.walker.absent[self.walk.store, sort] = absent.cause
            self.lacks_its_last_step = True
            raise
