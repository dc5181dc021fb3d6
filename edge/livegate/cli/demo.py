"""`livegate demo`."""

from pathlib import Path

import click

from livegate.cli.options import json_option, model_option

_FPS = 20
_TITLES = {
    "live": "The portrait as the camera's view, standing in for a person",
    "replay": "The same face on a simulated screen",
    "print": "The same face on a simulated print",
}


@click.command()
@model_option
@json_option
@click.option(
    "--save", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write a judged frame of each clip."
)
def demo(model: Path | None, as_json: bool, save: Path | None) -> None:
    """Run the door's loop on three clips made from a portrait. Needs no camera."""
    from livegate.door.events import Attempt
    from livegate.service.console import print_event, print_json
    from livegate.service.loop import play
    from livegate.vision.annotate import save_annotated
    from livegate.vision.checker import Checker
    from livegate.vision.images import read_image
    from livegate_train.simulate.demo import stage_portrait, sway

    checker = Checker(model)
    portrait_bgr = read_image(Path(__file__).with_name("portrait.jpg"))
    click.echo(
        "No camera is used: these clips are made from NASA's public-domain portrait of Eileen Collins.\n"
        "The model and the loop are the real ones.",
        err=as_json,
    )
    for name, view_bgr in stage_portrait(portrait_bgr, checker.find_faces(portrait_bgr)[0]).items():
        click.secho(f"\n{_TITLES[name]}", bold=True, err=as_json)
        for event in play(checker, sway(view_bgr, _FPS, _FPS)):
            if isinstance(event, Attempt):
                (print_json if as_json else print_event)(event)
        if save:
            save.mkdir(parents=True, exist_ok=True)
            save_annotated(view_bgr, checker.check(view_bgr), save, f"demo-{name}")
    click.echo("\nNext: livegate check PHOTO, or livegate try with a webcam.", err=as_json)
