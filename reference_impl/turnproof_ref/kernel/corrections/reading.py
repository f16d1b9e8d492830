"""What a correction was found to mean."""

from msgspec import Struct

from turnproof_ref.records import Change


class Reading(Struct, frozen=True):
    operation: Change
    removed: tuple[int, ...] = ()
    """The indexes of the items that go, or that are changed."""
    item: str | None = None
    """The text of the new or changed item."""
    is_a_denial: bool = False
    """The words take something back, though it may be unclear what."""

    @property
    def takes_back(self) -> bool:
        return self.operation == "RETRACT" or self.is_a_denial
