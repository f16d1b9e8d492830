"""What any program needs: errors, its config, files that people write, and scratch folders."""
