"""The TOML file that says what to train and how (docs/training.md)."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from livegate.errors import DataError
from livegate.toml_file import convert_table, read_table
from livegate.vision.bundle import THREE_CLASSES, TWO_CLASSES
from livegate.vision.colour import Colour
from livegate.vision.crop import CropScale, View

Count = Annotated[int, Meta(ge=1, le=10_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
HeldOutShare = Annotated[float, Meta(gt=0, le=0.4)]
Optimiser = Literal["rmsprop", "adamw", "adam"]
Schedule = Literal["constant", "cosine"]
Loss = Literal["binary", "categorical"]

# A wheel has the recipes inside the package; a checkout has them beside it.
_BUILT_IN = {path.stem: path for folder in Path(__file__).parents[:2] for path in sorted(folder.glob("recipes/*.toml"))}


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Scpad(Section, frozen=True, tag="scpad", tag_field="kind"):
    pass


class Dinov2(Section, frozen=True, tag="dinov2", tag_field="kind"):
    size: Literal["small", "base"] = "small"
    blocks: Annotated[int, Meta(ge=1, le=12)] = 12
    class_token_blocks: Annotated[int, Meta(ge=1, le=12)] = 1
    pretrained: str = ""


class MobileNetV4(Section, frozen=True, tag="mobilenet-v4", tag_field="kind"):
    pretrained: str = ""


class PadCnn(Section, frozen=True, tag="pad-cnn", tag_field="kind"):
    pass


class MobileNet(Section, frozen=True, tag="mobilenet", tag_field="kind"):
    pretrained: str = ""


class InceptionV3(Section, frozen=True, tag="inception-v3", tag_field="kind"):
    pretrained: str = ""


Architecture = Scpad | Dinov2 | MobileNetV4 | PadCnn | MobileNet | InceptionV3
_SMALLEST_VIEW_PX = {MobileNet: 32, InceptionV3: 75}


class Split(Section, frozen=True):
    """`seen` is the share of the training frames kept back for a test on people that the network has seen."""

    dev: HeldOutShare = 0.2
    test: HeldOutShare = 0.2
    seen: Annotated[float, Meta(ge=0, le=0.4)] = 0.0
    frame_step: Count = 1


class Simulation(Section, frozen=True):
    """`masks` is the share of the attacks that are worn masks, and `real_attacks` that of real frames in the rest.

    `close_ups` is the share of all crops that are `close_up_scale` faces wide, in place of the view's width.
    """

    images: Count
    held_out_images: Count = 2000
    size_px: Annotated[int, Meta(ge=32, le=512)] = 168
    real_attacks: Share = 0.2
    masks: Share = 0.0
    close_ups: Share = 0.0
    close_up_scale: CropScale = 1.6


class Variety(Section, frozen=True):
    """Shares of the simulated crops, live and attack alike; `things` is the share of the attacks that show no face."""

    coverings: Share = 0.0
    hardships: Share = 0.0
    things: Share = 0.0


class Distillation(Section, frozen=True):
    """A bundle labels the simulated crops. `label_smoothing` is what it was taught with, and is undone."""

    bundle: str
    blends: Share = 0.2
    label_smoothing: Annotated[float, Meta(ge=0, le=0.5)] = 0.0


class Fit(Section, frozen=True):
    """`layer_decay` multiplies the learning rate once for each block below the top one.

    `variations` is the number of zoomed, blurred and blended copies of each crop that a `teacher` also labels.
    `keep_start` is the share of the starting weights that is mixed back in after the last epoch.
    """

    epochs: Count = 20
    batch_size: Annotated[int, Meta(ge=1, le=4096)] = 32
    optimiser: Optimiser = "adamw"
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    schedule: Schedule = "constant"
    layer_decay: Share = 1.0
    frozen_blocks: Annotated[int, Meta(ge=0, le=12)] = 0
    weight_decay: Share = 0.0
    loss: Loss = "categorical"
    label_smoothing: Share = 0.0
    mirror: bool = True
    undersample: bool = False
    bfloat16: bool = False
    keep: Literal["best", "last"] = "best"
    start_from: str = ""
    keep_start: Share = 0.0
    teacher: str = ""
    variations: Annotated[int, Meta(ge=0, le=100)] = 0
    adversarial_epsilon: Share = 0.0
    adversarial_steps: Annotated[int, Meta(ge=1, le=100)] = 3


class Recipe(Section, frozen=True, kw_only=True):
    name: str
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    classes: Literal[2, 3] = 2
    network: Architecture
    view: View
    split: Split = Split()
    simulation: Simulation | None = None
    variety: Variety = Variety()
    distillation: Distillation | None = None
    fit: Fit = Fit()

    def __post_init__(self) -> None:
        if isinstance(self.network, Dinov2) and (self.view.size_px % 14 or self.view.colours != ("rgb",)):
            raise ValueError('DINOv2 needs view.colours = ["rgb"] and a view.size_px that is a multiple of 14')
        if self.view.size_px < (smallest_px := _SMALLEST_VIEW_PX.get(type(self.network), 0)):
            raise ValueError(f"this network needs a view.size_px of {smallest_px} or more")
        if (
            isinstance(self.network, MobileNet | InceptionV3)
            and self.network.pretrained
            and self.view.colours != ("rgb",)
        ):
            raise ValueError('this network\'s pretrained weights need view.colours = ["rgb"]')
        if self.fit.frozen_blocks > (self.network.blocks if isinstance(self.network, Dinov2) else 0):
            raise ValueError("fit.frozen_blocks needs a dinov2 network with at least that many blocks")
        if self.fit.keep_start and not (self.fit.start_from and self.fit.keep == "last"):
            raise ValueError('fit.keep_start needs fit.start_from, and fit.keep = "last"')
        if self.fit.teacher and self.fit.undersample:
            raise ValueError("fit.undersample balances the labels, which a fit.teacher replaces: turn one off")
        if 0 < self.fit.adversarial_epsilon < 1 / 255:
            raise ValueError("fit.adversarial_epsilon must be 0, or at least 0.004 (one level of 255)")
        if not self.simulation and (self.distillation or self.variety != Variety()):
            raise ValueError("[distillation] and [variety] work on simulated crops: add a [simulation]")
        if self.distillation and (self.fit.teacher or self.fit.undersample or self.fit.adversarial_epsilon):
            raise ValueError(
                "[distillation] replaces the labels: turn off fit.teacher, undersample and adversarial_epsilon"
            )
        if self.simulation and self.split.frame_step > 1:
            raise ValueError("split.frame_step does not apply to simulated crops: lower simulation.images instead")

    @property
    def class_names(self) -> tuple[str, ...]:
        return TWO_CLASSES if self.classes == 2 else THREE_CLASSES


_CHOICES = {
    "network.kind": [kind.__struct_config__.tag for kind in get_args(Architecture)],
    "view.colours": get_args(Colour),
    "fit.optimiser": get_args(Optimiser),
    "fit.schedule": get_args(Schedule),
    "fit.loss": get_args(Loss),
}


def read_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> tuple[Path, dict[str, Any]]:
    """The file and its table. `overrides` are `section.key=value`, with the value in TOML or as bare text."""
    path = Path(name_or_path)
    if not path.is_file():
        if name_or_path not in _BUILT_IN:
            raise DataError(f"no recipe {name_or_path}: give a TOML file, or one of {', '.join(_BUILT_IN)}")
        path = _BUILT_IN[name_or_path]
    try:
        table = {"name": path.stem} | read_table(path)
        for override in overrides:
            _apply(override, table)
        return path, table
    except ValueError as error:
        raise DataError(str(error)) from error


def to_recipe(path: Path, table: dict[str, Any]) -> Recipe:
    if isinstance(view := table.get("view"), dict) and isinstance(view.get("colours"), str):
        view["colours"] = [view["colours"]]
    try:
        return convert_table(path, table, Recipe, _CHOICES)
    except ValueError as error:
        raise DataError(str(error)) from error


def _apply(override: str, table: dict[str, Any]) -> None:
    place, equals, text = override.partition("=")
    *sections, key = place.strip().split(".")
    for section in sections:
        table = table.setdefault(section, {}) if isinstance(table, dict) else table
    if not equals or not isinstance(table, dict):
        raise ValueError(f"cannot set {override!r}: write it as in fit.epochs=5")
    table[key] = text
    with suppress(tomllib.TOMLDecodeError):
        table[key] = tomllib.loads(f"value = {text}")["value"]
