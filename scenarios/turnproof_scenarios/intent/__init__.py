"""The `intent` profile."""
