"""The `interactive` profile."""
