"""Each journey brings a situation about, and the standing checks judge it."""
