"""What a test file imports, to have each case as a pytest item."""

from turnproof.testing.conformance import Conformance

__all__ = ["Conformance"]
