"""Any agent that has a terminal program."""
