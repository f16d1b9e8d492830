"""The `workbench` profile."""
