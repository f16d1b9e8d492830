"""The user's own adapter."""

import sys

from turnproof.base.errors import BadInput
from turnproof.runner.target import PYTHON, Say, Target, choices


class OwnAdapter(Target):
    usage = "`-- COMMAND` for your own adapter"
    source = "given"

    def check(self) -> None:
        if self.detail or not self.command:
            raise BadInput(f"The target '{self.name}' needs its command after `--`.", choices())

    def adapter(self, say: Say) -> list[str]:
        return [sys.executable if word == PYTHON else word for word in self.command]
