"""Each journey is a story: the honest path, the fault, and then the stored state."""
