"""The rules of intent: Checkpoints, the execution lock and gated work."""
