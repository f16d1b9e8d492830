"""What evidence is bound to: a commit, an artifact, or a wheel that is installed."""
