"""`livegate try`."""

from pathlib import Path

import click

from livegate.cli.door_options import find_source, load_config
from livegate.cli.members import say
from livegate.cli.options import json_option
from livegate.cli.run import run_door


@click.command("try")
@click.option("--source", default="0", metavar="SOURCE", help="The camera.  [default: 0, the first webcam]")
@click.option("--name", default="you", help="The name to be greeted by.")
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
    from livegate.web.settings import KioskConfig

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
        say(
            "You are enrolled, and the simulated door will open for you. Then step out of view, and show it a photo of "
            "you on a phone. Open the page below to see what a visitor sees. Ctrl-C stops it and forgets your face."
        )
        door = replace(config, authoriser=authoriser, relay=SimulatedRelayConfig(), kiosk=KioskConfig(port=port))
        run_door(door, None, parsed, as_json=as_json)
