"""A person at an agent's terminal program, who types and reads the screen."""
