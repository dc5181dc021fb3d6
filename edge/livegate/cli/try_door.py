"""`livegate try`."""

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from livegate.cli.door_options import find_source, load_config
from livegate.cli.members import say
from livegate.cli.options import json_option
from livegate.cli.run import run_door

if TYPE_CHECKING:
    from livegate.door.events import Event

_NO_NAME = "you"


def _narrate(event: "Event", file: TextIO) -> None:
    """Only what a newcomer came to see."""
    from livegate.access.entries import Outcome, entry_of
    from livegate.door.events import Attempt, Fault, Started
    from livegate.service.console import print_event
    from livegate.web.manager.wording import explain

    if isinstance(event, Started):
        click.echo(f"Watch the door at {event.kiosk}", file)
    elif isinstance(event, Fault):
        print_event(event, file)
    elif isinstance(event, Attempt) and (entry := entry_of(event)):
        if entry.outcome is Outcome.ENTERED:
            opened = click.style(f"The door OPENED for {entry.member}.", fg="green", bold=True)
            click.echo(f"{opened} Now step out of view, and hold up a photo of your face.", file)
        else:
            click.echo(f"{click.style('The door stayed SHUT.', fg='red', bold=True)} {explain(entry.reason)}.", file)


@click.command("try")
@click.option("--source", default="0", metavar="SOURCE", help="The camera.  [default: 0, the first webcam]")
@click.option("--name", default=_NO_NAME, help="The name to be greeted by.")
@click.option(
    "--recogniser", type=click.Path(path_type=Path), metavar="FILE", help="A copy of SFace, in place of the download."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="The kiosk page's port.")
@json_option
def try_door(source: str, name: str, recogniser: Path | None, port: int, as_json: bool) -> None:
    """Enrol your face at a webcam, and see a simulated door open for you and not for your photo.

    Your face is forgotten when you stop it. The first use downloads the face recogniser.
    """
    import os
    from tempfile import TemporaryDirectory

    from msgspec.structs import replace

    from livegate.access.download import download
    from livegate.access.enrolment import enrol
    from livegate.access.members_settings import RECOGNISER_FILE, MembersConfig
    from livegate.access.rights import Member
    from livegate.access.store import MemberStore
    from livegate.devices.settings import SimulatedRelayConfig
    from livegate.service.enrolling import take_live_face
    from livegate.vision.checker import Checker
    from livegate.vision.recognition import Recogniser
    from livegate.web.settings import KioskConfig, Texts

    config, member = load_config(None, source, None, None), Member(name=name).checked()
    parsed = find_source(config, None, source)
    model = recogniser or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "livegate", RECOGNISER_FILE)
    if not (recogniser or model.exists()):
        download(model, say)
    pictures = take_live_face(parsed, config.camera, Checker(), Recogniser(model), say)
    with TemporaryDirectory() as folder:
        authoriser = MembersConfig(store=Path(folder, "members.db"), model=model)
        with MemberStore(authoriser.store).changing() as members:
            enrol(members, member, pictures)
        say("You are enrolled. Look at the camera to open the simulated door. Ctrl-C stops it and forgets your face.")
        texts = Texts(
            idle="The door is shut\nShow it your face, or a photo of you",
            welcome="The door is open\nIt knows your live face",
            step_away="Now try a photo\nStep out of view, then hold up a photo of you",
            refused="The door stays shut\nOnly your own live face opens it",
        )
        kiosk = KioskConfig(port=port, greet_by_name=name != _NO_NAME, texts=texts)
        door = replace(config, authoriser=authoriser, relay=SimulatedRelayConfig(), kiosk=kiosk)
        run_door(door, None, parsed, as_json=as_json, narrate=_narrate)
