"""The `composition` profile."""
