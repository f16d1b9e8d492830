"""Runs the standing checks over one case's timeline, and charges each fault to one rule.

A check runs on every case, but only on a target that its rule applies to. Several rules may forbid
the same event, such as a second run after a stop. It is then reported once: under a rule that the
case set out to prove if there is one, or else under the first that finds it.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.loading import Catalogue
from turnproof.runner.story import raw_message, told
from turnproof.timeline import EpisodeBegan, Event, GaveUp, Judgement, Shown, Timeline
from turnproof.timeline.checks import StandingCheck
from turnproof.wire.messages import Identity
from turnproof_reports.evidence import Break, Check, Failure, Happening
from turnproof_reports.text import shorten, whole_characters

_MOST_CHARACTERS = 400
_WITH_A_DIGIT = re.compile(r"[\w.-]*\d[\w-]*")


@dataclass
class Findings:
    breaks: list[Break] = field(default_factory=list)
    """One for each rule that is broken."""
    proven: dict[str, str] = field(default_factory=dict)
    """The rules whose checks had something to judge that was really seen, with what held."""
    unexplained_wait: GaveUp | None = None
    """The first that ran out in an episode with no fault, so that nothing says why."""

    @property
    def checks(self) -> list[Check]:
        faults = {each.rule: Check(each.rule, each.failure.expected, False) for each in self.breaks}
        held = {rule: Check(rule, sentence, True) for rule, sentence in self.proven.items()}
        return list((held | faults).values())


def judge(
    catalogue: Catalogue,
    timeline: Timeline,
    identity: Identity,
    store: str,
    own: Collection[str],
    *,
    is_generated: bool = False,
) -> Findings:
    """`own` are the rules whose situation the case has brought about.

    A generated case brings about many, so its faults are charged by their own circumstances.
    """
    findings, faults = Findings(), []
    written_for = () if is_generated else own
    for check in catalogue.checks:
        rules = [rule for rule in check.rules if _applies(catalogue, rule, identity, store)]
        for judgement in _judgements(check, timeline) if rules else ():
            if judgement.fault is not None:
                chain = [*(r for r in check.rules if r in written_for), judgement.likely]
                named = [judgement.rule] if judgement.rule else [*chain, check.rules[0]]
                faults += [(r, check, judgement) for r in named if r and r in rules][:1]
            elif judgement.events and not any(event.assumed for event in judgement.events):
                held = [judgement.rule] if judgement.rule else [r for r in check.rules if r in own]
                proven = (rule for rule in held or check.rules[:1] if rule in rules)
                findings.proven |= dict.fromkeys(proven, check.sentence)
    culprits: set[Event] = set()
    for rule, check, judgement in sorted(faults, key=lambda fault: fault[0] not in written_for):
        if culprits.isdisjoint(judgement.events[-1:]):
            culprits.update(judgement.events[-1:])
            if all(rule != known.rule for known in findings.breaks):
                since = 1 if rule in own else check.since
                failure = told(
                    _failure(check, judgement, timeline), catalogue.requirements[rule], timeline
                )
                findings.breaks.append(Break(rule, failure, since=since))
    waits = (each for each in timeline.of(GaveUp) if not _is_explained(each, culprits, timeline))
    findings.unexplained_wait = next(waits, None)
    return findings


def _is_explained(wait: GaveUp, culprits: Collection[Event], timeline: Timeline) -> bool:
    starts = [each.number for each in timeline.of(EpisodeBegan) if each.number < wait.number]
    return any(max(starts, default=0) < each.number <= wait.number for each in culprits)


def _applies(catalogue: Catalogue, rule_id: str, identity: Identity, store: str) -> bool:
    rule = catalogue.requirements[rule_id]
    has = next((each.capabilities for each in identity.stores if each.name == store), ())
    is_declared = rule.profile in identity.profiles and rule.capability in (None, *has)
    return is_declared and rule_id not in identity.untestable


def _judgements(check: StandingCheck, timeline: Timeline) -> list[Judgement]:
    try:
        return [Judgement(*each) for each in check.judge(timeline)]
    except Exception as error:
        place = f"{check.judge.__name__} in {check.judge.__code__.co_filename}"
        raise Inconclusive(
            f"The standing check {place} has crashed: {error!r}.",
            "This is a fault in that check, and not in the target.",
        ) from None


def _failure(check: StandingCheck, judgement: Judgement, timeline: Timeline) -> Failure:
    fault = _readable(str(judgement.fault))
    last = judgement.events[-1].number if judgement.events else 0
    return Failure(
        step=sum(event.number <= last for event in timeline.events),
        call="the timeline",
        check=check.sentence,
        expected=check.sentence,
        got=fault,
        late_s=judgement.late_s,
        severity=judgement.severity or check.severity,
        cause=_WITH_A_DIGIT.sub("N", fault.partition(". ")[0]),
        events=tuple(_saved(event, str(event)) for event in judgement.events),
    )


def happenings(timeline: Timeline, in_full: Collection[int] = ()) -> Iterator[Happening]:
    """The events as they are saved. Those `in_full` have their messages, and are never joined."""
    kinds = groupby(
        timeline.events,
        lambda e: (
            e.conversation if isinstance(e, Shown) and not (e.is_all or e.number in in_full) else e
        ),
    )
    for _, same in kinds:
        first, *rest = same
        texts = (each.text for each in (first, *rest) if isinstance(each, Shown))
        saved = _saved(first, str(Shown(text=_readable("".join(texts))) if rest else first))
        yield replace(saved, raw=raw_message(first)) if first.number in in_full else saved


def _saved(event: Event, text: str) -> Happening:
    kind, at_s = type(event).__name__, round(event.at, 3)
    return Happening(
        event.number, at_s, event.lane, kind, _readable(text), event.conversation, event.assumed
    )


def _readable(text: str) -> str:
    return shorten(whole_characters(text), _MOST_CHARACTERS)
