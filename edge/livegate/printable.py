"""Text from outside, made safe for a terminal."""


def printable(text: str) -> str:
    """A name or a message must not be able to forge a line or steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
