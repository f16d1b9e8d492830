"""The `stop` profile."""
