"""For the explorer: episodes, with more of those that `history` is about."""

from turnproof_scenarios.crossing.walk import EpisodeModel


class Model(EpisodeModel):
    weights = EpisodeModel.weights | {"kill": 2, "overflow": 3, "stop-elsewhere": 2}
