"""For the explorer: Hypothesis draws episodes from the table of dimensions."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace

from turnproof.journey import Provider, Variant
from turnproof_scenarios.crossing.dimensions import DIMENSIONS, NEEDS, Episode, options_for
from turnproof_scenarios.crossing.episodes import Conversation
from turnproof_scenarios.crossing.generated import PROVES

_SLOW = ("long-hold", "long-conversation", "client-tool", "after-a-restart")
_ONE_IN = 16
"""How seldom a value is drawn that takes seconds."""


class EpisodeModel:
    """It expects nothing, since the standing checks judge each walk."""

    session = Provider
    move_type = Episode
    weights: ClassVar = dict.fromkeys(DIMENSIONS["disturbance"].values, 1) | {"interrupt": 6}
    builds_on = ("stop", "history", "provider", "consent", "loop", "display")
    proves = tuple(rule for rules in PROVES.values() for rule in rules)

    def __init__(self, _: Variant, capabilities: Collection[str]) -> None:
        self._capabilities = set(capabilities)
        self._lacking = {value for value, needed in NEEDS.items() if needed not in capabilities}
        self._conversation: Conversation | None = None

    def draw(self, kind: str, pick: Callable[[Sequence[str]], str]) -> Episode:
        episode = Episode(kind)
        for name in list(DIMENSIONS)[1:]:
            first, *others = [v for v in options_for(name, episode) if v not in self._lacking]
            quick = [value for value in others if value not in _SLOW]
            usual = [first] * (1 if name == "moment" else max(len(quick), 1)) + quick
            times = max(_ONE_IN // len(usual), 1) if quick != others else 1
            choices = usual * times + [value for value in others if value in _SLOW]
            episode = replace(episode, **{name: pick(choices)})
        return episode

    def advance(self, move: Episode) -> bool:
        is_known = all(it in DIMENSIONS[name].values for name, it in move.choices.items())
        return is_known and move.is_possible and move.needs() <= self._capabilities

    def perform(self, provider: Provider, move: Episode) -> None:
        self._conversation = self._conversation or Conversation(provider)
        self._conversation.play(move)

    def finish(self, _: Provider) -> None:
        if self._conversation is not None:
            self._conversation.finish()

    @staticmethod
    def needs_peer(_: Sequence[Episode]) -> bool:
        return False

    @staticmethod
    def simpler(steps: Sequence[Episode]) -> Iterator[Sequence[Episode]]:
        for place, episode in enumerate(steps):
            for plainer in episode.plainer():
                yield [*steps[:place], plainer, *steps[place + 1 :]]
