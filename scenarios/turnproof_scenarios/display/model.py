"""For the explorer: episodes, with more of those that `display` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"undisturbed": 8, "denial": 4}
