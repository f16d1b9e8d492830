"""Every rule, once: pure functions from facts and a command to writes and a result."""
