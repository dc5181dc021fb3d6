"""A recipe with an `[adapt]` table."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from livegate.errors import DataError
from livegate.toml_file import convert_table
from livegate_train.recipe import Section


class Adapt(Section, frozen=True):
    """`anchor` is how firmly the old head is held on to. `simulated` crops are drawn from the live recordings."""

    model: str = ""
    held_out: Annotated[float, Meta(gt=0, le=0.5)] = 0.33
    anchor: Annotated[float, Meta(ge=1e-6, le=1e6)] = 0.03
    simulated: Annotated[int, Meta(ge=100, le=100_000)] = 1000


class Adaptation(Section, frozen=True, kw_only=True):
    name: str
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    adapt: Adapt


def to_adaptation(path: Path, table: dict[str, Any]) -> Adaptation:
    try:
        return convert_table(path, table, Adaptation, {})
    except ValueError as error:
        raise DataError(str(error)) from error
