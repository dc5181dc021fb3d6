"""Configuration values that must not reach a log."""

import os
from pathlib import Path

_MAX_FILE_CHARS = 65536


class Secret:
    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value

    def __repr__(self) -> str:
        return "Secret(...)"

    def reveal(self) -> str:
        return self._value


def read_secret(written: object, folder: Path) -> Secret:
    """From text, `{file = PATH}` or `{env = NAME}`. Raises ValueError, whose message never holds the value."""
    match written:
        case str(value):
            origin = "the value"
        case {"env": str(name), **others} if not others:
            value, origin = os.environ.get(name, ""), f"the environment variable {name}"
        case {"file": str(name), **others} if not others:
            path = folder / os.path.expandvars(name)
            value, origin = _read_file(path), str(path)
        case _:
            raise ValueError('expected text in quotes, { file = "PATH" } or { env = "NAME" }')
    if not value:
        raise ValueError(f"{origin} is empty or not set")
    try:
        value.encode()
    except UnicodeError:
        raise ValueError(f"{origin} is not UTF-8 text") from None
    return Secret(value)


def _read_file(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_CHARS + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path} ({error.strerror})") from error
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text") from None
    if len(text) > _MAX_FILE_CHARS:
        raise ValueError(f"{path} is over the limit of {_MAX_FILE_CHARS} characters")
    return text.rstrip("\n")
