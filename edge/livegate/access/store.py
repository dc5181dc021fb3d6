"""The members' SQLite file. Any number of processes may use it, and each change is one transaction."""

import os
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from livegate.access.gallery import Gallery
from livegate.access.rights import Member
from livegate.errors import MemberError
from livegate.vision.recognition import SFACE_SHA256, TEMPLATE_SIZE, Template, unit

FORMAT_VERSION = 1
MAX_TEMPLATES = 20
_APPLICATION_ID = int.from_bytes(b"LGmb")
_FIELDS = Member.__struct_fields__
_SCHEMA = (
    # `face` is the mean of the member's templates, kept so that a door reloads ten thousand in milliseconds.
    """CREATE TABLE members (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    badge INTEGER UNIQUE, valid_from TEXT, valid_until TEXT, hours TEXT NOT NULL, suspended INTEGER NOT NULL,
    face BLOB)""",
    """CREATE TABLE templates (id INTEGER PRIMARY KEY, member INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    template BLOB NOT NULL, photo BLOB)""",
    "CREATE INDEX templates_by_member ON templates (member)",
    f"CREATE TABLE recogniser AS SELECT '{SFACE_SHA256}' AS sha256",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Enrolled(NamedTuple):
    """One picture of a member. The photo is a JPEG of the face, and is kept only if that was asked for."""

    template: Template
    photo: bytes | None = None


def create_private(path: Path) -> None:
    """An empty file, if there is none. Under sudo it goes to its folder's owner, who is the door's user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_CREAT | os.O_EXCL, 0o640)
    except FileExistsError:
        return
    if os.geteuid() == 0:
        os.fchown(descriptor, path.parent.stat().st_uid, path.parent.stat().st_gid)
    os.close(descriptor)


class Members:
    """The members, within one transaction. A member is named by an id that is never used again."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    def all(self) -> dict[int, Member]:
        """In the order of their names."""
        rows = self._execute(f"SELECT id, {', '.join(_FIELDS)} FROM members ORDER BY key")
        return {member_id: _to_member(fields) for member_id, *fields in rows}

    def get(self, member_id: int) -> Member:
        if row := self._execute(f"SELECT {', '.join(_FIELDS)} FROM members WHERE id = ?", [member_id]).fetchone():
            return _to_member(row)
        raise MemberError("that person is no longer a member")

    def named(self, name: str) -> int | None:
        return next((row[0] for row in self._execute("SELECT id FROM members WHERE key = ?", [name_key(name)])), None)

    def with_badge(self, badge: int | None) -> int | None:
        return next((row[0] for row in self._execute("SELECT id FROM members WHERE badge = ?", [badge])), None)

    def pictures(self, member_id: int) -> list[Enrolled]:
        rows = self._execute("SELECT template, photo FROM templates WHERE member = ? ORDER BY id", [member_id])
        return [Enrolled(np.frombuffer(template, "<f4"), photo) for template, photo in rows]

    def gallery(self) -> Gallery:
        rows = self._execute("SELECT id, face FROM members WHERE face IS NOT NULL").fetchall()
        faces = np.frombuffer(b"".join(face for _, face in rows), "<f4").reshape(len(rows), TEMPLATE_SIZE)
        return Gallery([member_id for member_id, _ in rows], faces)

    def save(self, member: Member, member_id: int | None = None) -> int:
        """A new member, or new details for one. Gives the id."""
        member = member.checked()
        if self.named(member.name) not in (None, member_id):
            raise MemberError(f"there is already a member called {member.name}")
        if (holder := self.with_badge(member.badge)) not in (None, member_id):
            raise MemberError(f"that badge is already {self.get(holder or 0).name}'s")
        columns, values = ", ".join(["key", *_FIELDS]), [name_key(member.name), *msgspec.to_builtins(member).values()]
        marks = ", ".join("?" * len(values))
        if member_id is None:
            return self._execute(f"INSERT INTO members ({columns}) VALUES ({marks})", values).lastrowid or 0
        self.get(member_id)
        self._execute(f"UPDATE members SET ({columns}) = ({marks}) WHERE id = ?", [*values, member_id])
        return member_id

    def add_pictures(self, member_id: int, pictures: Sequence[Enrolled], *, replace: bool = False) -> None:
        """Only the newest MAX_TEMPLATES are kept."""
        kept = [*([] if replace else self.pictures(member_id)), *pictures][-MAX_TEMPLATES:]
        self._execute("DELETE FROM templates WHERE member = ?", [member_id])
        for template, photo in kept:
            values = member_id, template.astype("<f4").tobytes(), photo
            self._execute("INSERT INTO templates (member, template, photo) VALUES (?, ?, ?)", values)
        face = mean_face(kept).astype("<f4").tobytes()
        self._execute("UPDATE members SET face = ? WHERE id = ?", [face, member_id])

    def remove(self, member_id: int) -> None:
        self._execute("DELETE FROM members WHERE id = ?", [member_id])


class MemberStore:
    """A file that does not exist has no members, and is made by the first change."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def stamp(self) -> tuple[int, ...]:
        """It differs after each change. It takes no lock, so it never waits for one."""
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    @contextmanager
    def reading(self) -> Iterator[Members]:
        with self._transaction("BEGIN") as connection:
            if self._has_tables(connection):
                yield Members(connection)
                return
        with closing(sqlite3.connect(":memory:")) as empty:
            _make_tables(empty)
            yield Members(empty)

    @contextmanager
    def changing(self) -> Iterator[Members]:
        """All of the change is on the disk when the block ends, or none of it if the block raises."""
        try:
            create_private(self.path)
        except OSError as error:
            raise MemberError(f"cannot make {self.path}: {error.strerror}") from error
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if not self._has_tables(connection):
                _make_tables(connection)
            yield Members(connection)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            # Opened to write even for reading, since a change that a power cut stopped must be rolled back.
            address = f"{self.path.absolute().as_uri()}?mode=rw" if self.path.exists() else "file::memory:"
            with closing(sqlite3.connect(address, timeout=30, isolation_level=None, uri=True)) as connection:
                # No write-ahead log, which would keep what was erased.
                connection.executescript(
                    "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON"
                )
                connection.execute(begin)
                yield connection
                connection.execute("COMMIT")
        except (sqlite3.Error, msgspec.ValidationError, PermissionError) as error:
            raise MemberError(f"cannot use the members' file {self.path}: {error}") from error

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        def value(query: str) -> object:
            return connection.execute(query).fetchone()[0]

        if not value("SELECT count(*) FROM sqlite_master"):
            return False
        if value("PRAGMA application_id") != _APPLICATION_ID:
            raise MemberError(f"{self.path} is some other program's database")
        if (version := value("PRAGMA user_version")) != FORMAT_VERSION:
            raise MemberError(f"{self.path} has format version {version}: upgrade livegate")
        if value("SELECT sha256 FROM recogniser") != SFACE_SHA256:
            raise MemberError(f"the templates in {self.path} were made by another face recogniser")
        return True


def mean_face(pictures: Sequence[Enrolled]) -> Template:
    return unit(np.mean([picture.template for picture in pictures], 0))


def _make_tables(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).encode(errors="replace").decode()


def _to_member(fields: Sequence[object]) -> Member:
    return msgspec.convert(dict(zip(_FIELDS, fields, strict=True)), Member, strict=False)
