"""The points at which a Turn can be held, and what can befall it there. Profiles cross them."""
