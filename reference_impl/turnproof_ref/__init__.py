"""The reference runtime: an agent control plane that keeps every rule in the catalogue."""

import gc

__version__ = "0.2.0"

# It is only ever run as a program. With Python's default, a tenth of each start would be spent
# on searching for cycles, and reading a long history would take more than linear time.
gc.set_threshold(50_000)
