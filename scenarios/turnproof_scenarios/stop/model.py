"""For the explorer: episodes, with more of those that `stop` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"interrupt": 16, "second-send": 4, "kill": 2}
