"""Where a Turn can be held, what can disturb it there, and the cases that cross those choices."""
