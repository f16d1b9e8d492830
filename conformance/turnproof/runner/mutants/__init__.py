"""Plants one defect at a time in a copy of a target, to show that the catalogue can fail."""
