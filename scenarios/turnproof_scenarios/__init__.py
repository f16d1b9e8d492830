"""The catalogue: the requirements, and a folder for each profile."""
