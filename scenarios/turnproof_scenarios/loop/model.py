"""For the explorer: episodes, with more of those that `loop` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"undisturbed": 12}
