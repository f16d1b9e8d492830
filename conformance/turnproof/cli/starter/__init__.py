"""The files that `turnproof init` writes."""
