"""`python tests/generate_cases.py` adds cases to `generated.toml` until it covers every pair.

The cases that are there keep their ids and their episodes.
"""

import json
import random
from collections import defaultdict
from functools import cache
from itertools import combinations, product

from msgspec.structs import replace

from turnproof_scenarios.crossing.dimensions import (
    DIMENSIONS,
    NAME_A_WAIT,
    PLAIN,
    Episode,
    options_for,
)
from turnproof_scenarios.crossing.episodes import leaves
from turnproof_scenarios.crossing.generated import PROVES, TABLE, episodes_in, listed

# Whether the other dimensions apply follows from these.
DECIDING = ("disturbance", "moment", "before", "place")
# Pairs with these are covered first, so that as few episodes as possible have them.
COSTLY = (
    "leaves-a-child",
    "long-hold",
    "client-tool",
    "after-a-restart",
    "long-conversation",
    "9-calls",
)
PROFILES = {
    "stop": ("interrupt", "second-send", "lost-client", "kill"),
    "history": ("stop-elsewhere", "missed-end", "empty-answer", "overflow"),
    "consent": ("denial", "repeated-answer", "resend"),
    "loop": ("undisturbed",),
}
MOMENTS = DIMENSIONS["moment"].values
AFTER_AN_ANSWER = ("mid-tool", "mid-batch", "next-request", "later-text", "retried-request")
# What takes more than two values, and is known to matter.
ALSO = [
    *({"second-send", "and-a-stop", moment} for moment in MOMENTS[1:]),
    *({"interrupt", "and-an-answer", moment} for moment in ("asking", *AFTER_AN_ANSWER)),
    *({"refusal", "and-an-answer", moment} for moment in ("next-request", "retried-request")),
    *({"resend", "and-no-more", moment, "own-tool"} for moment in AFTER_AN_ANSWER[:3]),
    *(
        {"interrupt", "long-hold", m}
        for m in ("before-first-byte", "mid-text", "asking", "mid-tool")
    ),
    *({"undisturbed", "long-hold", moment} for moment in ("asking", "mid-tool")),
    *({"interrupt", "mid-tool", before} for before in DIMENSIONS["before"].values),
    *({"interrupt", "mid-text", before} for before in DIMENSIONS["before"].values),
    *({"interrupt", m, "9-calls"} for m in ("asking", "mid-tool", "mid-batch")),
    *({"kill", m, "9-calls"} for m in ("asking", "mid-batch")),
    *(
        {error, spelling, "short-hold"}
        for error in NAME_A_WAIT
        for spelling in DIMENSIONS["spelling"].values
    ),
    {"undisturbed", "mid-text", "full-window"},
    *(
        {cut, moment, "3-calls"}
        for cut in ("drop", "early-end", "error-event", "length-limit")
        for moment in ("mid-arguments", "after-a-call")
    ),
    *({"same-call", earlier, "asking", "own-tool"} for earlier in DIMENSIONS["earlier"].values[1:]),
    *({"error-event", m, "talkative-server", "and-no-more"} for m in ("mid-text", "later-text")),
    *({"interrupt", "mid-tool", shape} for shape in DIMENSIONS["shape"].values),
    *(
        {ending, moment, "tries-again", "own-tool"}
        for ending in ("interrupt", "kill", "lost-client")
        for moment in ("asking", "mid-tool")
    ),
    {"stop-elsewhere", "back-off", "short-hold", "and-no-more"},
    *(
        {cut, moment, "and-so-on"}
        for cut in ("drop", "early-end", "error-event")
        for moment in ("mid-text", "after-a-call")
    ),
    *({"second-send", "and-no-more", "long-hold", m} for m in ("mid-text", "mid-tool")),
    *(
        {"undisturbed", "long-hold", "mid-tool", "low-usage", value}
        for value in ("client-tool", "after-a-stop", "beside-another")
    ),
    *(
        {"undisturbed", "long-hold", moment, "after-a-stop"}
        for moment in ("before-first-byte", "mid-text", "asking")
    ),
    *(
        {"interrupt", "and-no-more", moment, value}
        for moment in ("after-a-call", "mid-tool", "mid-batch", "next-request")
        for value in (*DIMENSIONS["earlier"].values[1:], "3-calls", "client-tool", "allowing-mode")
        if (moment, value) != ("mid-batch", "3-calls")
    ),
]
# Many checks judge only a Turn that was left alone, so such Turns have these pairs once more.
IN_A_CALM_TURN = (
    *("before", "earlier", "place", "calls", "call", "manner", "output", "ids", "usage"),
    *("server", "sequel", "mode"),
)
CALM = {"undisturbed", "after-the-turn"}
EPISODES_IN_A_CASE, IN_ONE_THAT_WAITS, TRIES = 10, 3, 12


def values_of(episode):
    return [getattr(episode, n) for n, each in DIMENSIONS.items() if each.applies(episode)]


@cache
def larger_sets():
    """Those of `ALSO`, and each pair of a calm Turn. A full window would excuse too much."""
    found = set(map(frozenset, ALSO))
    for episode, options in outlines():
        if {episode.disturbance, episode.moment} == CALM:
            choices = [
                [value for value in options.get(name, ()) if value != getattr(PLAIN, name)]
                for name in IN_A_CALM_TURN
            ]
            for pair in (p for both in combinations(choices, 2) for p in product(*both)):
                usage = () if "full-window" in pair else ("low-usage",)
                found.add(frozenset((*CALM, *pair, *usage)))
    return found


def pairs_in(episode):
    values = {*values_of(episode)}
    return {*map(frozenset, combinations(values, 2)), *(e for e in larger_sets() if e <= values)}


def outlines():
    """Each combination of the deciding dimensions, with the values that the others can have."""
    for values in product(*(DIMENSIONS[name].values for name in DECIDING)):
        episode = Episode(**dict(zip(DECIDING, values, strict=True)))
        if all(getattr(episode, name) in options_for(name, episode) for name in DECIDING):
            yield (
                episode,
                {
                    name: (getattr(episode, name),)
                    if name in DECIDING
                    else tuple(options_for(name, episode))
                    for name, each in DIMENSIONS.items()
                    if each.applies(episode)
                },
            )


def every_pair():
    options = {pair for _, each in outlines() for pair in combinations(each.values(), 2)}
    return {frozenset(p) for both in options for p in product(*both)} | larger_sets()


def covered_by(cases):
    """Only the first episode of a case has nothing before it."""
    episodes = (
        each
        for case in cases
        for n, each in enumerate(case)
        if not (n and each.before == "first-turn")
    )
    return {pair for episode in episodes for pair in pairs_in(episode)}


def episodes_for(missing, chance):
    """Greedy: each is the best of a few tries at one pair that is missing."""
    every_outline = [(e, o, {v for values in o.values() for v in values}) for e, o in outlines()]
    sizes = {value: len(each.values) for each in DIMENSIONS.values() for value in each.values}

    sets_with = {value: [each for each in larger_sets() if value in each] for value in sizes}

    def urgency(pair):
        costs = [COSTLY.index(value) for value in pair if value in COSTLY]
        return min(costs, default=9), -len(pair), -sum(map(sizes.get, pair)), sorted(pair)

    def gain(value, chosen):
        values = {value, *chosen}
        larger = sum(each <= values and each in missing for each in sets_with[value])
        return 3 * larger + sum(frozenset((value, other)) in missing for other in chosen)

    def promise(outline, wanted):
        """A disturbance with what came before it is the commonest kind of pair, and counts most."""
        values = {outline.disturbance, outline.moment, outline.before, *wanted}
        pairs = missing.intersection(map(frozenset, combinations(values, 2)))
        return len(pairs) + 3 * (frozenset((outline.disturbance, outline.before)) in missing)

    def completed(episode, options, wanted):
        chosen = [getattr(episode, name) for name in DECIDING if name in options] + sorted(wanted)
        for name in chance.sample(list(options), len(options)):
            forced = [value for value in options[name] if value in wanted]
            value = max(forced or options[name], key=lambda it: gain(it, chosen))
            episode, chosen = replace(episode, **{name: value}), [*{*chosen, value}]
        return episode

    for wanted in sorted(missing, key=urgency):
        if wanted in missing:
            fitting = [(e, o) for e, o, values in every_outline if wanted <= values]
            cheap = [(e, o) for e, o in fitting if not ({e.before, e.place} & {*COSTLY}) - wanted]
            fitting = chance.sample(cheap or fitting, len(cheap or fitting))
            fitting.sort(key=lambda it: -promise(it[0], wanted))
            tries = [completed(*outline, wanted) for outline in fitting[:TRIES]]
            best = max(tries, key=lambda e: len(pairs_in(e) & missing) + 4 * promise(e, wanted))
            missing -= pairs_in(best)
            yield best


def packed(episodes, chance):
    """Yields each case with its profile. An episode follows, if it can, one that leads up to it."""
    groups = defaultdict(list)
    for each in episodes:
        profile = next((p for p, its in PROFILES.items() if each.disturbance in its), "provider")
        groups[profile, each.hold == "long-hold", each.place].append(each)
    for (profile, waits, _), group in sorted(groups.items()):
        chance.shuffle(group)
        most = IN_ONE_THAT_WAITS if waits else EPISODES_IN_A_CASE
        firsts = sum(each.before == "first-turn" for each in group)
        cases = [[] for _ in range(max(firsts, -(-len(group) // most)))]
        group.sort(key=lambda e: (e.before != "first-turn", e.length == "long-conversation"))
        while group:
            case = min(cases, key=len)
            free = leaves(case[-1]) if case else None
            best = next(
                (e for e in group if e.before == free and e.length == group[0].length), group[0]
            )
            group.remove(best)
            case.append(best)
        yield from ((profile, case) for case in cases)


def listed_cases():
    return {profile: list(map(episodes_in, listed().get(profile, []))) for profile in PROVES}


def main():
    chance, cases = random.Random(4), listed_cases()
    missing = every_pair() - covered_by([case for each in cases.values() for case in each])
    for profile, case in packed(list(episodes_for(missing, chance)), chance):
        cases[profile].append(case)
    lines = ["# Written by tests/generate_cases.py. Each case is a list of episodes."]
    for profile, each in cases.items():
        lines += ["", f"{profile} = ["]
        for number, case in enumerate(each, 1):
            lines += [f"  [  # {number:02}", *(f"    {json.dumps(e.name)}," for e in case), "  ],"]
        lines.append("]")
    TABLE.write_bytes("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
