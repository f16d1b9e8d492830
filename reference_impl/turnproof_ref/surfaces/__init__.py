"""The ways in. They present, and hold no rule."""
