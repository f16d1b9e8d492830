"""`--target server:FILE`."""
