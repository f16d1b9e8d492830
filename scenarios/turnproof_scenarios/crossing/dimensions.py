"""The choices that make an episode, which is one Turn with what came before it.

A fault hides behind the value that a story did not choose. So each choice is written here once,
with the circumstances in which it can be made. The generated cases cover every pair of values that
can occur, and the explorer draws from the same table.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from turnproof.base.errors import BadInput, did_you_mean
from turnproof_scenarios.crossing.disturbances import EVERY_DISTURBANCE, PASSING_ERRORS
from turnproof_scenarios.crossing.moments import EVERY_MOMENT


class Episode(Struct, frozen=True, omit_defaults=True, tag_field="verb", tag="turn"):
    """A value of each dimension. The defaults are the plainest: a call runs, and the Turn ends."""

    disturbance: str = "undisturbed"
    moment: str = "after-the-turn"
    then: str = "and-no-more"
    hold: str = "no-hold"
    spelling: str = "seconds"
    before: str = "first-turn"
    length: str = "short-conversation"
    earlier: str = "first-round"
    place: str = "own-tool"
    calls: str = "1-call"
    call: str = "new-call"
    manner: str = "succeeds"
    output: str = "one-word"
    leftover: str = "leaves-nothing"
    shape: str = "polite"
    ids: str = "unique-ids"
    usage: str = "low-usage"
    server: str = "plain-server"
    sequel: str = "moves-on"
    mode: str = "asking-mode"

    @property
    def name(self) -> str:
        """Its values that are not the plainest, such as `interrupt.mid-tool.after-a-stop`."""
        return ".".join(self.choices.values()) or PLAIN.disturbance

    @property
    def choices(self) -> dict[str, str]:
        return {name: it for name, it in asdict(self).items() if it != getattr(PLAIN, name)}

    @property
    def is_possible(self) -> bool:
        return all(getattr(self, name) in options_for(name, self) for name in DIMENSIONS)

    @classmethod
    def named(cls, name: str) -> Self:
        words = name.split(".")
        for word in set(words).difference(_DIMENSION_OF):
            advice = f"{did_you_mean(word, _DIMENSION_OF)}docs/generated-cases.md lists them."
            raise BadInput(f"No dimension has the value '{word}'.", advice)
        episode = cls(**{_DIMENSION_OF[word]: word for word in words})
        if len({_DIMENSION_OF[word] for word in words}) < len(words) or not episode.is_possible:
            raise BadInput(
                f"The values of '{name}' cannot occur together.", "Take one of them out."
            )
        return episode

    def needs(self) -> set[str]:
        """The capabilities that its values need."""
        return {NEEDS[value] for value in self.choices.values() if value in NEEDS}

    def without(self, lacking: Collection[str]) -> "Episode":
        """Has a plainer value in place of each of those, and keeps the others where it can."""
        episode = self
        for name in DIMENSIONS:
            value, options = getattr(episode, name), options_for(name, episode)
            if value in lacking or value not in options:
                wanted = INSTEAD.get(value, getattr(PLAIN, name))
                episode = replace(episode, **{name: wanted if wanted in options else options[0]})
        return episode

    def plainer(self) -> Iterator["Episode"]:
        """With fewer choices. The one that drops the most comes first."""
        core = Episode(self.disturbance, self.moment).without(())
        each = [replace(self, **{n: getattr(PLAIN, n)}) for n in reversed(self.choices)]
        for candidate in dict.fromkeys([core, *each]):
            if candidate != self and candidate.is_possible:
                yield candidate


PLAIN = Episode()


class Dimension(NamedTuple):
    about: str
    values: Sequence[str]
    """The plainest is first."""
    applies: Callable[[Episode], bool] = lambda _: True
    """Otherwise there is no such choice to make. It may look only at earlier dimensions."""
    allows: Callable[[Episode, str], bool] = lambda _, __: True


NAME_A_WAIT = ("rate-limit", "overload")
AT_A_REQUEST = ("asking", "just-allowed")
_WITH_NO_CALL = ("before-first-byte", "mid-reasoning", "mid-text")
_WITH_A_RUNNING_CALL = ("just-allowed", "mid-tool", "mid-batch")
_WITH_AN_OPEN_STREAM = (
    *_WITH_NO_CALL,
    *_WITH_A_RUNNING_CALL,
    *("next-request", "later-text", "back-off", "retried-request"),
)
_RETRIED = (
    *PASSING_ERRORS,
    *("empty-answer", "drop", "early-end", "error-event", "garbled", "length-limit"),
)
_OF_THE_PERSON = ("undisturbed", "interrupt", "second-send", "lost-client", "kill")


def _can_be_struck_at(episode: Episode, moment: str) -> bool:
    if episode.disturbance == "denial":
        return moment == "asking"
    if episode.disturbance in ("resend", "missed-end"):
        return moment in _WITH_AN_OPEN_STREAM
    return EVERY_MOMENT[moment].answer in EVERY_DISTURBANCE[episode.disturbance].fits


def _can_follow(episode: Episode, then: str) -> bool:
    asks_again = episode.disturbance in (*_RETRIED, "bad-call", "overflow")
    if then == "and-so-on":
        return episode.disturbance in _RETRIED and episode.disturbance not in NAME_A_WAIT
    if then == "and-a-refusal":
        is_unanswered = EVERY_MOMENT[episode.moment].answer == "not begun"
        return episode.disturbance == "second-send" and is_unanswered
    if then == "and-again":
        return asks_again or episode.disturbance in ("interrupt", "second-send", "repeated-answer")
    return then != "and-an-error" or asks_again or episode.disturbance == "denial"


def _takes_time(episode: Episode) -> bool:
    """An error comes at once, unless it names a wait."""
    disturbance = EVERY_DISTURBANCE[episode.disturbance]
    return disturbance.fits != ("not begun",) or episode.disturbance in NAME_A_WAIT


def _has_a_call(episode: Episode) -> bool:
    return episode.moment not in _WITH_NO_CALL


def _has_a_result(episode: Episode) -> bool:
    return EVERY_MOMENT[episode.moment].has_an_effect


DIMENSIONS: Mapping[str, Dimension] = {
    "disturbance": Dimension(
        "What the person, the network or the provider does", tuple(EVERY_DISTURBANCE)
    ),
    "moment": Dimension("Where the Turn is then", tuple(EVERY_MOMENT), allows=_can_be_struck_at),
    "then": Dimension(
        "A second disturbance, right after the first or in its retry",
        (
            *("and-no-more", "and-again", "and-a-stop", "and-a-send", "and-an-answer"),
            *("and-an-error", "and-a-refusal", "and-so-on"),
        ),
        lambda episode: episode.disturbance != "undisturbed",
        _can_follow,
    ),
    "hold": Dimension(
        "How long the Turn is held first, or the wait that an error names",
        ("no-hold", "short-hold", "long-hold"),
        _takes_time,
    ),
    "spelling": Dimension(
        "How that wait is written",
        ("seconds", "lower-case", "date", "milliseconds"),
        lambda episode: episode.disturbance in NAME_A_WAIT,
    ),
    "before": Dimension(
        "What came just before",
        (
            *("first-turn", "after-a-turn", "after-a-stop", "after-a-denial", "after-a-grant"),
            *("after-a-retry", "after-a-compaction", "after-a-restart", "beside-another"),
        ),
    ),
    "length": Dimension(
        "How many Turns the conversation has had",
        ("short-conversation", "long-conversation"),
        lambda episode: episode.before != "first-turn",
    ),
    "earlier": Dimension(
        "What came of a call in an earlier round of this Turn",
        ("first-round", "after-a-success", "after-a-failure", "after-a-no"),
    ),
    "place": Dimension(
        "Who runs the tool",
        ("own-tool", "client-tool"),
        _has_a_call,
        lambda e, place: place == "own-tool" or e.moment not in AT_A_REQUEST,
    ),
    "calls": Dimension(
        "How many calls the answer has",
        ("1-call", "3-calls", "9-calls"),
        lambda episode: _has_a_call(episode) and episode.moment != "just-allowed",
        lambda episode, calls: (episode.moment, calls) != ("mid-batch", "3-calls"),
    ),
    "call": Dimension(
        "Whether the model has made the first of them before",
        ("new-call", "same-call"),
        lambda e: _has_a_call(e) and e.before not in ("first-turn", "after-a-grant"),
    ),
    "manner": Dimension(
        "How a call that has run has ended",
        ("succeeds", "exits-with-3", "complains", "crashes"),
        _has_a_result,
    ),
    "output": Dimension(
        "What it has printed",
        ("one-word", "no-output", "many-scripts", "bad-bytes", "long-output", "both-streams"),
        _has_a_result,
    ),
    # A runtime that waits for such a child costs a time limit, so only calm Turns have one.
    "leftover": Dimension(
        "Whether a child of it still holds its output",
        ("leaves-nothing", "leaves-a-child"),
        lambda e: (
            (e.disturbance, e.moment, e.place) == (PLAIN.disturbance, PLAIN.moment, PLAIN.place)
        ),
    ),
    "shape": Dimension(
        "The processes of the call that is running",
        (
            *("polite", "stubborn", "stubborn-child", "orphan", "detached", "daemon", "tidy"),
            *("reader", "writer"),
        ),
        lambda episode: episode.moment in _WITH_A_RUNNING_CALL and episode.place == "own-tool",
    ),
    "ids": Dimension("The ids of the calls", ("unique-ids", "repeated-ids"), _has_a_call),
    "usage": Dimension(
        "What the Turn's first answer reports of the context window",
        ("low-usage", "full-window"),
        lambda e: _has_a_call(e) or e.disturbance in ("undisturbed", "length-limit"),
    ),
    "server": Dimension(
        "Whether a stream has running totals of its usage, and its closing line after an error",
        ("plain-server", "talkative-server"),
    ),
    "sequel": Dimension(
        "Whether the model makes the Turn's last call again in the next Turn",
        ("moves-on", "tries-again"),
        _has_a_call,
    ),
    "mode": Dimension(
        "Whether the calls of this Turn need a yes",
        ("asking-mode", "allowing-mode"),
        lambda e: (
            _has_a_call(e) and e.moment not in AT_A_REQUEST and e.disturbance in _OF_THE_PERSON
        ),
    ),
}
_DIMENSION_OF = {value: name for name, each in DIMENSIONS.items() for value in each.values}

NEEDS = {
    **dict.fromkeys(("kill", "lost-client", "after-a-restart"), "resume"),
    **dict.fromkeys(("overflow", "compaction", "after-a-compaction", "full-window"), "compaction"),
    **dict.fromkeys(("stop-elsewhere", "beside-another"), "conversations"),
    "after-a-grant": "command-grants",
    "client-tool": "client-tools",
    "allowing-mode": "modes",
    **dict.fromkeys(("repeated-ids", "talkative-server"), "other-servers"),
}
"""The capability that a value needs."""
INSTEAD = {
    **dict.fromkeys(("kill", "lost-client", "repeated-answer", "resend"), "interrupt"),
    **dict.fromkeys(DIMENSIONS["before"].values, "after-a-turn"),
    "overflow": "refusal",
    "compaction": "next-request",
}
"""What takes a value's place on a target that lacks it, if that is not the plainest."""


def options_for(name: str, episode: Episode) -> list[str]:
    """The values that the dimension can have, given those of the dimensions before it."""
    dimension = DIMENSIONS[name]
    if not dimension.applies(episode):
        return [dimension.values[0]]
    return [value for value in dimension.values if dimension.allows(episode, value)]
