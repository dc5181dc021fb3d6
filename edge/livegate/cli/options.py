"""Options that several commands share."""

from pathlib import Path

import click

folder_type = click.Path(file_okay=False, path_type=Path)
model_option = click.option(
    "--model", type=click.Path(path_type=Path), metavar="BUNDLE", help="A model bundle; the default one if left out."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines and nothing else.")
