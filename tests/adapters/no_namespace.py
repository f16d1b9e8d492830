"""`no_namespace.py ARGUMENT...` is turnproof on a system that allows no network namespace."""

from turnproof.hosts import sealing

sealing.can_seal = lambda: False

from turnproof.__main__ import main  # noqa: E402

main()
