"""Checkpoints and gated work, on the one commit path."""
