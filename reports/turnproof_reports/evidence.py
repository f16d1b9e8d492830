"""What a run records. `evidence.json` is the only truth; every other file is a view of it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Struct, field

FORMAT = 1
PATIENCE_S = 10.0

Outcome = Literal["passed", "failed", "known-failure", "not-applicable", "inconclusive"]
Verdict = Literal["passed", "failed", "inconclusive"]
Isolation = Literal[
    "scratch-home", "clean-environment", "project-copy", "loopback-alone", "closed-proxy"
]
Standing = Literal["enforced", "violated", "unproven"]
Severity = Literal["critical", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The worst comes first."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Check(Struct):
    rule: str
    text: str
    held: bool


class Span(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str
    colour: str | None = None
    background: str | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False
    underline: bool = False


class Frame(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A terminal screen as the target painted it."""

    columns: int
    rows: int
    lines: tuple[tuple[Span, ...], ...]
    cursor: tuple[int, int] | None = None


class Shot(Struct, kw_only=True):
    """What the person saw in a terminal, and what they did `then`."""

    at_s: float
    frame: Frame
    then: str = ""


class Film(Struct):
    """A case at a terminal: its last pictures, and all of it as an asciicast."""

    shots: list[Shot]
    cast: str


def cast_file(trace_file: str) -> str:
    return f"{trace_file.removesuffix('.json')}.cast"


class Step(Struct, kw_only=True):
    number: int
    call: str
    answer: str
    duration_s: float = 0.0
    checks: list[Check] = []
    request: Any = None
    response: Any = None
    frames: list[Frame] = []
    """Those that the step's checks judged."""


class Line(Struct, omit_defaults=True):
    """One message of a request to the model. A long one has its middle left out."""

    number: int
    role: str
    text: str
    fault: str | None = None
    """Why the provider would refuse it."""


class Received(Struct, kw_only=True):
    """A request as the witness's model received it."""

    number: int
    format: str
    answer: str
    is_aside: bool = False
    """It offers no tools, as one for a title or a summary does."""
    lines: list[Line]
    event: int = 0
    """Its number on the timeline."""

    @property
    def is_faulty(self) -> bool:
        return any(line.fault for line in self.lines)


class Happening(Struct, frozen=True, omit_defaults=True):
    """One event of a timeline."""

    number: int
    """Its place among all the events of that start of the target."""
    at_s: float
    lane: str
    """Who it happens to: the `person`, the `client`, the `model`, a `tool` or the `process`."""
    kind: str
    text: str
    conversation: int
    assumed: bool = False
    """Only our own client says so, and it proves nothing."""
    wire: str | None = None
    """The name of its message in the target's own protocol, such as `session/cancel`."""
    raw: str | None = None
    """That message. Only the trace of a failure has it, for the events of its story."""
    is_at_fault: bool = False
    """In a story: the check points at it."""


class Trace(Struct, kw_only=True):
    """One case's steps, and the end of what the adapter logged meanwhile."""

    format: int = FORMAT
    id: str
    steps: list[Step] = []
    log: str = ""
    requests: list[Received] = []
    timeline: list[Happening] = []
    """Its part of the timeline of one start of the target, with what came after its end."""
    checks: list[Check] = []
    """What the standing checks made of that."""
    start: str | None = None
    """The same for all the cases that shared that start."""
    other_tries: "list[Trace]" = []
    outcome: str | None = None
    """For one of those: what came of it."""
    as_test: str | None = None
    """If a conversation has broken a rule: the same steps as a test for the fixture `agent`."""
    film: Film | None = None

    def showing(self, failure: "Failure") -> "Trace":
        """The try that has the failure's events."""
        return next((each for each in self.other_tries if each.id == failure.shrunk_to), self)


class Basis(Struct, frozen=True):
    """On whose word a rule stands for this target, and how it is usually kept."""

    kind: Literal["protocol", "provider", "turnproof"] = "turnproof"
    link: str | None = None
    kept: str | None = None


class Failure(Struct, kw_only=True):
    step: int
    call: str
    check: str | None = None
    expected: str
    got: str
    late_s: float | None = None
    """What the check asks for did happen, but so many seconds too late."""
    basis: Basis | None = None
    """That of this check, if it is not its rule's."""
    cause: str | None = None
    """For a standing check: the fault without its ids and times, by which repeats are known.
    `step` is then the place of the event at fault in the case's timeline."""
    events: tuple[Happening, ...] = ()
    """What a standing check points at. The last is at fault."""
    shrunk_to: str | None = None
    """It is the failure of that smaller case, which is among the trace's other tries."""
    severity: Severity | None = None
    """Evidence of version 0.1 has none of the fields from here on."""
    title: str = ""
    """That of its rule."""
    sentence: str = ""
    """What happened, in plain words."""
    story: tuple[Happening, ...] = ()
    """The few events of a conversation that tell how it came about."""
    kind: str = ""
    """The same for the faults that one check finds in the same words, under whichever rule."""
    trigger: tuple[int, str] | None = None
    """The number of the disturbance that it followed, and what sort that was."""
    request: int | None = None
    """The number of the event with the request that the check has looked at."""

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return SEVERITIES.index(self.severity or "major")


class Break(Struct):
    rule: str
    failure: Failure
    reason: str | None = None
    """The baseline's, if it is known."""
    since: int = 1
    """If the case did not set out to check the rule: the version of the check that found it."""


class Problem(Struct, frozen=True):
    cause: str
    next_step: str


class Result(Struct, kw_only=True):
    id: str
    scenario: str
    store: str
    outcome: Outcome
    violated: str | None = None
    duration_s: float = 0.0
    started_at: float | None = None
    """Seconds since the epoch."""
    rules: tuple[str, ...] = ()
    """The rules that the case sets out to check."""
    held: tuple[str, ...] = ()
    """Those of them whose every check ran and held."""
    failure: Failure | None = None
    problem: Problem | None = None
    """Why the case is inconclusive."""
    reason: str | None = None
    """Why it is not applicable, or the baseline's reason for excusing its outcome."""
    note: str | None = None
    """What a reader should know beside the outcome, such as how many tries broke the rule."""
    again: str = ""
    trace: str | None = None
    """The file that holds its steps."""
    needs: tuple[str, ...] = ()
    """The capabilities without which it does not apply."""
    since: int = 1
    """The version of the catalogue from which its outcome counts."""
    advisory: bool = False
    """It cannot fail the run, since it is newer than the version that was pinned, or let off."""
    also: list[Break] = []
    """The rules that it broke besides `violated`."""
    skipped: dict[str, str] = {}
    """For a rule, why some of its checks do not apply to this target."""
    said: str | None = None
    """If it did not pass: the target's own last error."""
    violated_since: int = 1
    """The `since` of the break that `violated` names."""
    model_format: str | None = None
    """The format in which the target called the model."""
    after: tuple[str, ...] = ()
    """If it breaks only on a start that has served other cases first: those, in their order."""
    untested_tools: tuple[str, ...] = ()
    """The target offered them to the model and does not declare them, so none was called."""
    severity: Severity | None = None
    """That of the worst of its breaks that the baseline does not know, or else of any."""
    is_let_off: bool = False
    """It is advisory because its severity is below the run's floor."""

    @property
    def breaks(self) -> list[Break]:
        if self.violated is None or self.failure is None:
            return list(self.also)
        return [Break(self.violated, self.failure, self.reason, self.violated_since), *self.also]

    @property
    def broken_rules(self) -> list[str]:
        return [*filter(None, [self.violated]), *(each.rule for each in self.also)]

    @property
    def is_excused(self) -> bool:
        """It is inconclusive, and the baseline accepts that."""
        return self.outcome == "inconclusive" and self.reason is not None

    def put_breaks(self, breaks: Sequence[Break]) -> None:
        """The first that the baseline does not know decides the outcome, and its own rules lead."""
        worst = min(breaks, key=lambda each: (each.reason is not None, each.failure.rank))
        self.severity = worst.failure.severity
        first, *self.also = sorted(breaks, key=lambda b: (b.reason is not None, b.since))
        self.violated, self.failure, self.reason = first.rule, first.failure, first.reason
        self.outcome = "failed" if first.reason is None else "known-failure"
        self.violated_since = first.since

    def leave_inconclusive(self) -> None:
        """Its breaks are let off, and must not hide that it never reached its own rules."""
        self.also, self.outcome = self.breaks, "inconclusive"
        self.violated = self.failure = self.reason = self.severity = None


class Identity(Struct, kw_only=True, frozen=True):
    """Which software a run is about, whatever its version. `identity.py` compares two of them."""

    package: str | None = None
    """What its kind or its file says that it is, such as the package that is installed."""
    name: str | None = None
    """The name that it gave itself. None if it gave none, or did not start."""
    file: str | None = None
    """The file that describes it, from the project's folder."""
    scripts: tuple[str, ...] = ()
    """The scripts in its command, without their folders."""
    command: str = ""
    """A digest of its command, without folders and version numbers."""


class Target(Struct, kw_only=True):
    name: str
    version: str
    """Empty if it did not start."""
    identity: Identity | None = None
    """Evidence of version 0.1 has none."""
    stores: dict[str, tuple[str, ...]] = {}
    """Each declared store, with its capabilities."""
    profiles: tuple[str, ...] = ()
    on_request: tuple[str, ...] = ()
    """The stores that run only when they are asked for."""
    again: str = "turnproof run {flags}"
    """The command that tests it, with a place for more flags."""
    companions: dict[str, str] = {}
    """For a store that is not its own, the program that ran those cases."""
    isolation: tuple[Isolation, ...] = ()
    """Empty if the harness has not started the software itself."""
    notes: dict[str, str] = {}
    """For a rule, the adapter's remark, such as that a failure is by design."""
    speaks: str | None = None
    """The way in, such as `acp`."""
    is_somebody_elses: bool = False
    """It is a published product, whose makers should be the first to hear of a critical fault."""
    known_to_makers: tuple[str, ...] = ()
    """The rules of whose breaks they have heard."""

    def is_by_design(self, rule: str) -> bool:
        return self.notes.get(rule, "").lower().startswith("by design")

    def is_private(self, broken: "Break") -> bool:
        """Its steps are for the makers alone."""
        is_known = broken.rule in self.known_to_makers or self.is_by_design(broken.rule)
        return self.is_somebody_elses and broken.failure.severity == "critical" and not is_known


class Platform(Struct, kw_only=True):
    os: str
    arch: str
    python: str
    wine: bool = False

    @property
    def key(self) -> str:
        """As a policy names it. Wine is no Windows."""
        return f"{'wine' if self.wine else self.os}-{'x64' if self.arch == 'x86_64' else self.arch}"


class Artifact(Struct, kw_only=True):
    name: str
    sha256: str
    binding: Literal["installed", "executed", "claimed"]
    """Its files are the installed ones; it is a file of the command; or the caller says so."""
    contents: dict[str, str] = {}
    """A digest of each file in the archive, or else of each file in the commit."""


class Commit(Struct, kw_only=True):
    id: str
    dirty: bool


class Rule(Struct, kw_only=True):
    profile: str
    since: int = 1


class Catalogue(Struct, kw_only=True):
    version: int
    sha256: str
    pinned: int | None = None
    rules: dict[str, Rule]


class Baseline(Struct, kw_only=True):
    name: str
    sha256: str


class Plan(Struct, kw_only=True):
    """All the cases of the selection, whichever shard ran them."""

    cases: int
    sha256: str

    @classmethod
    def of(cls, ids: Sequence[str]) -> "Plan":
        return cls(cases=len(ids), sha256=hashlib.sha256("\n".join(ids).encode()).hexdigest())


class Shard(Struct, kw_only=True):
    number: int
    of: int
    places: list[int]
    """Where each of its results stands in the plan, from 0."""


class Selection(Struct, kw_only=True):
    profiles: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()
    quick: bool = False
    """Of those, only a few cases for each rule were run."""


class Report(Struct, kw_only=True):
    """What was tested, where and how, and the answer."""

    format: int = FORMAT
    verdict: Verdict
    target: Target
    platform: Platform
    harness: str
    command: str
    started_at: str
    duration_s: float
    artifact: Artifact | None = None
    commit: Commit | None = None
    catalogue: Catalogue | None = None
    baseline: Baseline | None = None


class Evidence(Report, kw_only=True):
    selection: Selection = field(default_factory=Selection)
    plan: Plan | None = None
    shard: Shard | None = None
    merged_from: list[str] = []
    """The command of each shard."""
    interrupted: bool = False
    problems: list[Problem] = []
    """What kept the run as a whole from being conclusive."""
    baseline_problems: list[Problem] = []
    """Stale and unmatched entries, each of which fails the run."""
    requirements: dict[str, Standing]
    rule_texts: dict[str, str]
    scenario_texts: dict[str, str]
    results: list[Result]
    rule_bases: dict[str, Basis] = {}
    patience_s: float = PATIENCE_S
    """How long its long holds were."""
    rule_titles: dict[str, str] = {}
    fail_on: Severity = "minor"
    """The least severity that fails the run."""

    def title_of(self, rule: str) -> str:
        """Empty for a rule that has none."""
        return self.rule_titles.get(rule, "")

    def basis_of(self, rule: str, failure: Failure | None = None) -> Basis:
        return (failure and failure.basis) or self.rule_bases.get(rule, Basis())

    def outcome_counts(self) -> dict[Outcome, int]:
        counts = Counter(result.outcome for result in self.results)
        return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}

    def rules_that_are(self, standing: Standing) -> list[str]:
        return [rule for rule, found in self.requirements.items() if found == standing]
