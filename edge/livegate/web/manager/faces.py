"""The two ways to give the page a face: photos, and the door's own camera."""

import base64
import secrets
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from werkzeug.datastructures import FileStorage

from livegate.access.enrolment import PhotoReader
from livegate.access.members import Newcomer
from livegate.access.members_settings import MembersConfig
from livegate.access.store import MAX_TEMPLATES, Enrolled
from livegate.errors import MemberError
from livegate.vision.images import IMAGE_SUFFIXES
from livegate.vision.recognition import Recogniser
from livegate.web.link import Door

_KEEP_NEWCOMER_S = 900.0


def require_recogniser(config: MembersConfig) -> None:
    if not config.model_path.exists():
        raise MemberError("the door has no face recogniser yet. Ask the installer to run `livegate members password`")


class Uploads:
    """Reads one request's photos at a time, which bounds the memory that they take."""

    def __init__(self, config: MembersConfig) -> None:
        self._config, self._lock = config, threading.Lock()

    def read(self, photos: Sequence[FileStorage], *, keep_photo: bool) -> list[Enrolled]:
        if len(photos) > MAX_TEMPLATES:
            raise MemberError(f"choose up to {MAX_TEMPLATES} photos, and not {len(photos)}")
        require_recogniser(self._config)
        with self._lock:
            # Made each time, since people are added seldom and the networks are large.
            reader = PhotoReader(Recogniser(self._config.model_path))
            return [_read_photo(reader, photo, keep_photo=keep_photo) for photo in photos]


def _read_photo(reader: PhotoReader, photo: FileStorage, *, keep_photo: bool) -> Enrolled:
    name = (photo.filename or "")[-100:]
    suffix = Path(name).suffix.lower()
    with NamedTemporaryFile(suffix=suffix if suffix in IMAGE_SUFFIXES else None) as file:
        photo.save(file)
        file.flush()
        return reader.read_file(name, Path(file.name), keep_photo=keep_photo)


class DoorCamera:
    """Holds each live face under a ticket, so that the face which is saved is the one that the manager was shown."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._held: dict[str, Newcomer] = {}

    def start(self) -> None:
        self._door.ask("await_newcomer")

    def poll(self) -> dict[str, Any]:
        """Empty until a live face has come."""
        if not (newcomer := self._door.ask("take_newcomer")):
            return {}
        self._held[ticket := secrets.token_urlsafe()] = newcomer
        expiry = threading.Timer(_KEEP_NEWCOMER_S, self.forget, [ticket])
        expiry.daemon = True
        expiry.start()
        photos = [f"data:image/jpeg;base64,{base64.b64encode(each.photo).decode()}" for each in newcomer.pictures]
        return {"ticket": ticket, "photos": photos, "badge": newcomer.badge}

    def pictures(self, ticket: str, *, keep_photo: bool) -> list[Enrolled]:
        if not (newcomer := self._held.get(ticket)):
            raise MemberError("the picture from the door has expired: please take it again")
        return [picture if keep_photo else Enrolled(picture.template) for picture in newcomer.pictures]

    def forget(self, ticket: str) -> None:
        self._held.pop(ticket, None)
