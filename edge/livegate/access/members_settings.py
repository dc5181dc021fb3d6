"""`[authoriser]` with `kind = "members"`."""

from pathlib import Path
from typing import Literal

from livegate.settings import Choice

# As its makers name it, so that a copy can simply be put beside the store.
RECOGNISER_FILE = "face_recognition_sface_2021dec_int8bq.onnx"
MAX_KEEP_DAYS = 3660


class MembersConfig(Choice, frozen=True, kw_only=True, tag="members"):
    store: Path
    model: Path | None = None
    require: Literal["face", "face+badge"] = "face"
    trust_clock: bool = False

    @property
    def model_path(self) -> Path:
        return self.model or self.store.with_name(RECOGNISER_FILE)

    @property
    def entries_path(self) -> Path:
        return self.store.with_suffix(".entries.db")

    @property
    def password_path(self) -> Path:
        return self.store.with_suffix(".password")

    @property
    def needs_badge(self) -> bool:
        return self.require == "face+badge"
