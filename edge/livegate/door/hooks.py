"""The name under which the hooks written for 0.1.0 import their argument's type."""

from livegate.access.hook import Request

__all__ = ["Request"]
