"""The generated cases. Each is one conversation of several episodes.

`generated.toml` lists them, so that a case keeps its id and its episodes. Any other sequence is a
case too, under the names of its episodes, and that is what a failing one is shrunk to.
"""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from turnproof.base.errors import AdapterFault, BadInput, Inconclusive, NoSuchThing
from turnproof.catalogue.scenario import Scenario
from turnproof.journey import Provider, Variant, scenario
from turnproof_scenarios.crossing.dimensions import Episode
from turnproof_scenarios.crossing.episodes import Conversation

TABLE = Path(__file__).with_suffix(".toml")
PROVES = {
    "stop": ("STOP-06", "STOP-11"),
    "history": ("HIST-01",),
    "provider": ("PROV-01", "PROV-02", "PROV-04", "PROV-08"),
    "consent": ("ASK-01",),
    "loop": ("LOOP-01", "LOOP-02"),
}
"""For each profile that has such cases, the rules that they count towards."""
_MOST_EPISODES, _MOST_RESTARTS = 100, 2


@cache
def listed() -> dict[str, list[str]]:
    """For each profile, its cases. The episodes of one are joined by `+`."""
    table = tomllib.loads(TABLE.read_text("utf-8"))
    return {profile: ["+".join(case) for case in cases] for profile, cases in table.items()}


def episodes_in(names: str) -> list[Episode]:
    if names.count("+") >= _MOST_EPISODES:
        raise BadInput(f"A case has at most {_MOST_EPISODES} episodes.", "Split it.")
    return [Episode.named(name) for name in names.split("+")]


class Generated:
    def __init__(self, profile: str) -> None:
        cases = listed().get(profile, [])
        self._listed = {f"{number:02}": names for number, names in enumerate(cases, 1)}

    @property
    def variants(self) -> list[Variant]:
        return [Variant(n, mostly_waits="long-hold" in it) for n, it in self._listed.items()]

    def episodes_of(self, name: str) -> list[Episode]:
        return episodes_in(self._listed.get(name, name))

    def check(self, name: str) -> None:
        self.episodes_of(name)

    def smaller(self, name: str, suspects: range) -> Iterator[str]:
        episodes = self.episodes_of(name)
        for each in _shorter(episodes, suspects):
            yield "+".join(episode.name for episode in each)
        for place, episode in enumerate(episodes if len(episodes) < 4 else ()):
            for plainer in episode.plainer():
                names = [each.name for each in episodes]
                yield "+".join([*names[:place], plainer.name, *names[place + 1 :]])


def _shorter(episodes: Sequence[Episode], suspects: range) -> Iterator[Sequence[Episode]]:
    """A fault often shows only in the episode after the one that caused it."""
    first, end = suspects.start, suspects.stop
    parts = [[episodes[place]] for place in [*suspects[:1], *suspects[1:][-1:]]]
    parts += [list(episodes[max(first - 1, 0) : first]), list(episodes[max(first - 1, 0) : end])]
    parts += [list(episodes[first // 2 : end]), list(episodes[:end])]
    return (part for part in parts if 0 < len(part) < len(episodes))


def conversation_of(provider: Provider, name: str, cases: Generated) -> None:
    conversation, restarts = Conversation(provider), 0
    for episode in [*cases.episodes_of(name), None]:
        try:
            conversation.play(episode) if episode else conversation.finish()
        except (AdapterFault, NoSuchThing):
            raise
        except Inconclusive:
            # That is on the timeline, where either a check explains it or it counts as it is.
            if (restarts := restarts + 1) > _MOST_RESTARTS:
                raise
            conversation.start_afresh()


def _scenario_for(profile: str) -> Scenario:
    cases = Generated(profile)

    def journey(provider: Provider, name: str) -> None:
        """Episodes from the table of dimensions follow each other in one conversation."""
        conversation_of(provider, name, cases)

    declare = scenario(
        f"{profile}/generated",
        cases.variants,
        one_store=True,
        of="provider",
        since=4,
        proves=PROVES[profile],
    )
    return replace(declare(journey), generator=cases)


STOP, HISTORY, PROVIDER, CONSENT, LOOP = map(_scenario_for, PROVES)
