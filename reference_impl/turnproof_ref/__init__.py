"""The reference runtime: an agent control plane that keeps every rule in the catalogue."""

__version__ = "0.1.0"
