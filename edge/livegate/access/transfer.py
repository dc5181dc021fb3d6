"""The file that carries members to another door."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from livegate.access.gallery import THRESHOLD
from livegate.access.rights import Member
from livegate.access.store import MAX_TEMPLATES, Enrolled, Members, mean_face, name_key
from livegate.errors import MemberError
from livegate.files import open_file, write_to_disk
from livegate.vision.recognition import SFACE_SHA256, TEMPLATE_SIZE

FORMAT_VERSION = 1
MAX_MB = 1000


class _Picture(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    template: Annotated[bytes, msgspec.Meta(min_length=4 * TEMPLATE_SIZE, max_length=4 * TEMPLATE_SIZE)]
    photo: bytes | None = None


class _Entry(Member, frozen=True, kw_only=True):
    pictures: Annotated[list[_Picture], msgspec.Meta(min_length=1, max_length=MAX_TEMPLATES)]


class _Versioned(msgspec.Struct):
    format_version: int


class _File(_Versioned, forbid_unknown_fields=True):
    recogniser_sha256: str
    members: list[_Entry]


def export_members(members: Members, path: Path) -> int:
    """Gives how many. It overwrites nothing, and only its owner may read it."""
    entries = [
        _Entry(
            **msgspec.structs.asdict(member),
            pictures=[_Picture(template.tobytes(), photo) for template, photo in members.pictures(member_id)],
        )
        for member_id, member in members.all().items()
    ]
    content = msgspec.json.format(msgspec.json.encode(_File(FORMAT_VERSION, SFACE_SHA256, entries))) + b"\n"
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            write_to_disk(file, content)
    except OSError as error:
        raise MemberError(f"cannot write {path}: {error.strerror}") from error
    return len(entries)


def import_members(members: Members, path: Path) -> tuple[int, int]:
    """Gives how many were added, and how many were brought up to date. Nobody is removed."""
    entries, before = _read(path), members.gallery()
    if len({name_key(entry.name) for entry in entries}) < len(entries):
        raise MemberError(f"{path} names one member twice")
    known = {entry.name: member_id for entry in entries if (member_id := members.named(entry.name)) is not None}
    # First, so that two members can have swapped their badges.
    for member_id in known.values():
        members.save(msgspec.structs.replace(members.get(member_id), badge=None), member_id)
    for entry in entries:
        try:
            pictures, own_id = _pictures(entry), known.get(entry.name)
            face = mean_face(pictures)
            if own_id is not None and face @ mean_face(members.pictures(own_id)) < THRESHOLD:
                raise MemberError("this door has a member of that name with another face")
            if own_id is None and (other := before.look_alike(face, None)) is not None:
                raise MemberError(f"that face is already a member's: {members.get(other).name}")
            member = Member(**{name: getattr(entry, name) for name in Member.__struct_fields__})
            if own_id is not None and members.get(own_id).suspended:
                # An old file must not let someone back in.
                member = msgspec.structs.replace(member, suspended=True)
            members.add_pictures(members.save(member, own_id), pictures, replace=True)
        except MemberError as error:
            raise MemberError(f"nobody was imported, because of {entry.name[:100]!r}: {error}") from error
    return len(entries) - len(known), len(known)


def _pictures(entry: _Entry) -> list[Enrolled]:
    pictures = [Enrolled(np.frombuffer(picture.template, "<f4"), picture.photo) for picture in entry.pictures]
    with np.errstate(all="ignore"):
        if not all(abs(np.linalg.norm(each) - 1) < 1e-3 for each in (mean_face(pictures), *(t for t, _ in pictures))):
            raise MemberError("a template is damaged")
    return pictures


def _read(path: Path) -> list[_Entry]:
    try:
        with open_file(path) as file:
            if os.fstat(file.fileno()).st_size > MAX_MB * 1e6:
                raise MemberError(f"{path} is over the limit of {MAX_MB} MB")
            text = file.read().decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).format_version) != FORMAT_VERSION:
            raise MemberError(f"{path} has format version {version}: upgrade livegate")
        content = msgspec.json.decode(text, type=_File)
    except OSError as error:
        raise MemberError(f"cannot read {path}: {error.strerror}") from error
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise MemberError(f"{path} is damaged, or not from `livegate members export`: {error}") from error
    if content.recogniser_sha256 != SFACE_SHA256:
        raise MemberError(f"the templates in {path} were made by another face recogniser")
    return content.members
