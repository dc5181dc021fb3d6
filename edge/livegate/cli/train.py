"""`livegate train`."""

from pathlib import Path

import click

from livegate.cli.keras_setup import require_backend, start_keras
from livegate.cli.options import folder_type


@click.command()
@click.argument("recipe")
@click.option(
    "--data",
    required=True,
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A folder of live/, print/ and replay/ (or spoof/), or a manifest CSV. May be repeated.",
)
@click.option("--out", required=True, type=folder_type, help="The run's folder. An interrupted run in it is resumed.")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change the recipe: --set fit.epochs=5.")
@click.option(
    "--cache", type=folder_type, help="Where crops are kept, to share them between runs.  [default: OUT/crops]"
)
def train(recipe: str, data: tuple[Path, ...], out: Path, overrides: tuple[str, ...], cache: Path | None) -> None:
    """Train a network from RECIPE: a TOML file, or a built-in name such as scpad."""
    require_backend()
    from livegate_train.recipe import load_recipe

    loaded = load_recipe(recipe, overrides)
    start_keras()
    from livegate_train.training import train_run

    train_run(loaded, data, out, cache or out / "crops", click.echo)
    click.echo(f"Next: livegate convert {out} --out BUNDLE")
