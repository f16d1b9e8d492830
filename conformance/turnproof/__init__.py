"""A conformance and release-qualification harness for AI-agent runtimes."""

__version__ = "0.2.0"
__all__ = ["__version__"]
