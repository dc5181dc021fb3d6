"""The name under which 0.1.0 documents `livegate.play`."""

from livegate.service.loop import play

__all__ = ["play"]
