from pathlib import Path

import pytest

from livegate.errors import DataError
from tests.support import load_recipe

RECIPES = Path(__file__).parents[2] / "train" / "recipes"


@pytest.mark.parametrize(
    "path", sorted(set(RECIPES.glob("*.toml")) - {RECIPES / "fine-tune.toml"}), ids=lambda path: path.stem
)
def test_a_built_in_recipe_is_found_by_name(path):
    assert load_recipe(path.stem) == load_recipe(str(path))


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    (path := tmp_path / "scpad.toml").write_text((RECIPES / path.name).read_text(), "utf-8-sig", newline="\r\n")
    assert load_recipe(str(path)) == load_recipe("scpad")


def test_settings_take_toml_or_bare_text():
    recipe = load_recipe("scpad", ["fit.epochs=5", "fit.optimiser=adamw", 'view.colours=["rgb"]', "split.dev=0.1"])
    assert (recipe.fit.epochs, recipe.fit.optimiser, recipe.view.colours, recipe.split.dev) == (
        5,
        "adamw",
        ("rgb",),
        0.1,
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("fit.epoch=5", "fit: unknown key `epoch`"),
        ("fit.epochs=0", "fit.epochs: expected `int` >= 1"),
        ("fit.learning_rate=nan", "fit.learning_rate"),
        ("fit.optimiser=sgd", "one of rmsprop, adamw"),
        ("network.kind=SCPAD", "one of scpad, dinov2"),
        ('view.colours=["b"]', r"one of rgb, hscbb.*rgb\.b.*lab\.b"),
        ("network.kind=inception-v3", "view.size_px of 75 or more"),
        ("network.kind=dinov2", "DINOv2 needs"),
        ("fit.frozen_blocks=1", "needs a dinov2 network"),
        ("fit.epochs", "write it as in fit.epochs=5"),
        ("classes.a.b=1", "cannot set"),
    ],
)
def test_a_mistake_is_named_with_its_place(setting, message):
    with pytest.raises(DataError, match=message):
        load_recipe("scpad", [setting])


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\xff\xfe", "save it as UTF-8"), (b"a = ", "not valid TOML"), pytest.param(b"#" * 100_001, "limit", id="huge")],
)
def test_a_file_that_is_no_recipe_is_refused(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(DataError, match=f"a.toml.*{message}"):
        load_recipe(str(tmp_path / "a.toml"))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(DataError, match=r"no recipe scpda.*scpad"):
        load_recipe("scpda")
