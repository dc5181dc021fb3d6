"""What every section of the door's configuration is made of."""

import msgspec

from livegate.secret import Secret

_MIN_KEY_CHARS = 16


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Choice(Section, frozen=True, kw_only=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


def require_long(name: str, secret: Secret) -> None:
    if len(secret.reveal()) < _MIN_KEY_CHARS:
        raise ValueError(f"`{name}` needs {_MIN_KEY_CHARS} characters or more (make one with openssl rand -hex 32)")


def is_host(text: str) -> bool:
    try:
        name = text.encode("idna").decode()
    except UnicodeError:
        return False
    return bool(name) and name.count(":") != 1 and all(char.isalnum() or char in ".-_:%" for char in name)
