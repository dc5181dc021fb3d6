"""People's names, which come from users and go into events, pages and files."""

import unicodedata

MAX_NAME_CHARS = 100
# Joiners are part of how Persian and Indic names are spelt.
_JOINERS = "\u200c\u200d"


def clean_name(text: str) -> str:
    """In one spelling, with single spaces. Raises ValueError for what cannot be a name."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > MAX_NAME_CHARS or not name.strip(f" {_JOINERS}"):
        raise ValueError(f"a name needs 1 to {MAX_NAME_CHARS} characters")
    if not all(char.isprintable() or char in _JOINERS for char in name):
        raise ValueError("a name cannot hold control characters")
    return name


def search_key(text: str) -> str:
    """Without case or accents, so that "jose" finds José."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return " ".join("".join(char for char in letters if not unicodedata.combining(char)).split())
