"""`livegate train`."""

from pathlib import Path

import click

from livegate.cli.data_options import protocol_option
from livegate.cli.keras_setup import require_backend, start_keras
from livegate.cli.options import folder_type


@click.command()
@click.argument("recipe")
@click.option(
    "--data",
    required=True,
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A folder of live/, print/ and replay/ (or spoof/), a public data set or a manifest CSV. May be repeated.",
)
@protocol_option
@click.option("--out", required=True, type=folder_type, help="The run's folder. An interrupted run in it is resumed.")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change the recipe: --set fit.epochs=5.")
@click.option(
    "--cache", type=folder_type, help="Where crops are kept, to share them between runs.  [default: OUT/crops]"
)
def train(
    recipe: str, data: tuple[Path, ...], protocol: str | None, out: Path, overrides: tuple[str, ...], cache: Path | None
) -> None:
    """Train a network from RECIPE: a TOML file, or a built-in name such as scpad, pad-cnn, mobilenet or inception-v3.

    The recipe fine-tune adapts a bundle to one door, and its --out is a finished bundle.
    """
    from livegate_train.recipe import read_recipe, to_recipe

    path, table = read_recipe(recipe, overrides)
    if "adapt" in table:
        if protocol or cache:
            raise click.UsageError("--protocol and --cache do not apply to fine-tuning")
        from livegate_train.adapt.tuning import fine_tune

        fine_tune(path, table, data, out, click.echo)
        return
    require_backend()
    loaded = to_recipe(path, table)
    start_keras()
    from livegate_train.training import train_run

    train_run(loaded, data, out, cache or out / "crops", click.echo, protocol)
    click.echo(f"Next: livegate convert {out} --out BUNDLE")
