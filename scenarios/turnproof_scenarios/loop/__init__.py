"""The Turn gets on with its work."""
