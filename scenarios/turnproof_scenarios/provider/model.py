"""For the explorer: episodes, with more of those that `provider` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"interrupt": 2}
