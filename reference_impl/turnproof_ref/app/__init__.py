"""Load, decide, commit: the one path between the surfaces, the kernel and a store."""
