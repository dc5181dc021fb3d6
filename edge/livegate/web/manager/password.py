"""The manager's password, kept as an scrypt hash in a file."""

import secrets
import unicodedata
from pathlib import Path

from werkzeug.security import check_password_hash, generate_password_hash

from livegate.access.store import create_private
from livegate.errors import MemberError
from livegate.files import write_to_disk

MIN_CHARS, MAX_CHARS = 10, 200


def set_password(path: Path, password: str) -> None:
    if not MIN_CHARS <= len(password) <= MAX_CHARS:
        raise MemberError(f"a password needs {MIN_CHARS} to {MAX_CHARS} characters, and this has {len(password)}")
    part = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
    try:
        create_private(part)
        with part.open("w") as file:
            write_to_disk(file, generate_password_hash(_one_spelling(password), "scrypt"))
        part.replace(path)
    except OSError as error:
        raise MemberError(f"cannot write {path}: {error.strerror}") from error


def read_hash(path: Path) -> str:
    """Empty if no password has been set, or it cannot be read. Nobody can then sign in."""
    try:
        return path.read_text().strip()
    except (OSError, UnicodeError):
        return ""


def is_password(password_hash: str, password: str) -> bool:
    return check_password_hash(password_hash, _one_spelling(password))


def _one_spelling(password: str) -> str:
    """A phone and a terminal may send an accented letter differently."""
    return unicodedata.normalize("NFKC", password)
