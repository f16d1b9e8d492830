"""For the explorer: episodes, with more of those that `consent` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"denial": 12, "repeated-answer": 6, "second-send": 4}
