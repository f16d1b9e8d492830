"""What the class for `--target server:FILE` imports."""

from turnproof.clients.own.api import Ask, Client, Completed, Failed, Refused, Stopped, Text

__all__ = ["Ask", "Client", "Completed", "Failed", "Refused", "Stopped", "Text"]
