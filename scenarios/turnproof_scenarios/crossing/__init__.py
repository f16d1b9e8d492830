"""The points at which a Turn can be held, and what can disturb it there. Profiles cross them."""
