"""`livegate members`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from livegate.cli.door_options import find_source, load_config, source_option
from livegate.cli.options import json_option
from livegate.errors import ConfigError, MemberError
from livegate.printable import printable

if TYPE_CHECKING:
    from livegate.access.entries import EntryStore
    from livegate.access.members_settings import MembersConfig
    from livegate.access.rights import Member
    from livegate.access.store import Members, MemberStore

Command = TypeVar("Command", bound=Callable[..., None])

config_option = click.option(
    "--config",
    "config_path",
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help='The door\'s configuration, with [authoriser] kind = "members".',
)


def _rights_options(command: Command) -> Command:
    for option in (
        click.option("--hours", help='When they may come in, such as "mon-fri 08:00-18:00, sat 09:00-12:00".'),
        click.option("--until", "valid_until", metavar="DATE", help="The last day, as 2027-12-31."),
        click.option("--from", "valid_from", metavar="DATE", help="The first day."),
        click.option("--badge", metavar="NUMBER", help="Their badge's number, or FACILITY:CARD."),
    ):
        command = option(command)
    return command


def members_config(config_path: Path) -> "MembersConfig":
    if not (config := load_config(config_path, None, None, None).members):
        raise ConfigError(f'{config_path} needs an [authoriser] with kind = "members" and a `store`')
    return config


def say(words: str) -> None:
    click.echo(printable(words), err=True)


def _store(config: "MembersConfig", *, must_exist: bool = False) -> "MemberStore":
    from livegate.access.store import MemberStore

    path = config.store
    if must_exist and not path.exists():
        raise MemberError(f"there are no members, since {printable(str(path))} does not exist")
    return MemberStore(path)


def _entries(config: "MembersConfig") -> "EntryStore":
    from livegate.access.entries import EntryStore

    return EntryStore(config.entries_path)


def _with_rights(member: "Member", rights: dict[str, Any]) -> "Member":
    """An option that is not given changes nothing, and an empty one clears."""
    from msgspec.structs import replace

    from livegate.access.rights import PARSERS

    given = {name: value for name, value in rights.items() if value is not None}
    given |= {name: parse(given[name]) if given[name] else None for name, parse in PARSERS.items() if name in given}
    return replace(member, **given).checked()


def _find(members: "Members", name: str) -> int:
    if (member_id := members.named(name)) is None:
        raise MemberError(f"there is no member called {printable(name)}: see livegate members list")
    return member_id


@click.group()
def members() -> None:
    """Say who may come in by face. A change holds at once, even while the door runs."""


@members.command()
@click.argument("name")
@click.argument("photos", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PHOTO]...")
@_rights_options
@click.option("--camera", is_flag=True, help="Take a live face from the door's camera, in place of photos.")
@source_option
@click.option("--keep-photos", is_flag=True, help="Store a small photo of the face with each template.")
@config_option
def add(
    name: str,
    photos: tuple[Path, ...],
    camera: bool,
    source: str | None,
    keep_photos: bool,
    config_path: Path,
    **rights: Any,
) -> None:
    """Enrol someone from photos of them alone, or add photos to a member. Three photos work well.

    The first use downloads the face recogniser.
    """
    from livegate.access.download import fetch_recogniser
    from livegate.access.enrolment import PhotoReader, enrol
    from livegate.access.rights import Member
    from livegate.access.store import MAX_TEMPLATES, MemberStore

    if bool(photos) == bool(camera or source is not None) or len(photos) > MAX_TEMPLATES:
        raise click.UsageError(f"give either 1 to {MAX_TEMPLATES} photos or --camera")
    config, member = members_config(config_path), _with_rights(Member(name=name), rights)
    recogniser = fetch_recogniser(config, say)
    if photos:
        reader = PhotoReader(recogniser)
        pictures = [reader.read_file(printable(str(photo)), photo, keep_photo=keep_photos) for photo in photos]
    else:
        from livegate.calibration.file import door_threshold
        from livegate.service.enrolling import take_live_face
        from livegate.vision.checker import Checker

        door = load_config(config_path, source, None, None)
        checker = Checker(door.model, threshold=door_threshold(door.model, door.camera, config_path).threshold)
        parsed = find_source(door, config_path, source)
        pictures = take_live_face(parsed, door.camera, checker, recogniser, say, keep_photo=keep_photos)
    with MemberStore(config.store).changing() as known:
        if (member_id := known.named(member.name)) is not None:
            member = _with_rights(known.get(member_id), rights)
        enrol(known, member, pictures, member_id)
    count = f"{len(pictures)} picture{'s' * (len(pictures) > 1)}"
    click.echo(f"Added {member.name}, from {count}." if member_id is None else f"Added {count} to {member.name}.")
    if config.needs_badge and member.badge is None:
        say("This door needs a badge too: give them one with livegate members edit --badge.")


@members.command()
@click.argument("name")
@click.option("--name", "new_name", help="A new name.")
@_rights_options
@click.option("--suspend/--resume", "suspended", default=None, help="Keep them out for now, or let them in again.")
@config_option
def edit(name: str, new_name: str | None, config_path: Path, **rights: Any) -> None:
    """Change a member. An empty value, as in --until "", takes that limit away."""
    config = members_config(config_path)
    with _store(config, must_exist=True).changing() as known:
        member_id = _find(known, name)
        member = _with_rights(earlier := known.get(member_id), rights | {"name": new_name})
        known.save(member, member_id)
    click.echo(_describe(member))
    _entries(config).rename(earlier.name, member.name)


@members.command("list")
@config_option
@json_option
def list_members(config_path: Path, as_json: bool) -> None:
    """Show every member and their rights."""
    import msgspec

    with _store(members_config(config_path)).reading() as known:
        everyone = list(known.all().values())
    if lines := [msgspec.json.encode(member).decode() if as_json else _describe(member) for member in everyone]:
        click.echo("\n".join(lines))
    elif not as_json:
        click.echo("There are no members yet: see livegate members add --help.")


def _describe(member: "Member") -> str:
    details = [
        member.suspended and "suspended",
        member.badge is not None and f"badge {member.badge}",
        member.valid_from and f"from {member.valid_from}",
        member.valid_until and f"until {member.valid_until}",
        member.hours or "at any hour",
    ]
    return f"{member.name}: {'; '.join(detail for detail in details if detail)}"


@members.command()
@click.argument("name")
@click.option("--erase-name", is_flag=True, help="Also take their name off the entries on the manager's page.")
@config_option
def remove(name: str, erase_name: bool, config_path: Path) -> None:
    """Remove a member, and erase their templates from the file."""
    config = members_config(config_path)
    entries = _entries(config)
    with _store(config, must_exist=True).changing() as known:
        if erase_name and known.named(name) is None and entries.erase_name(name, former=True):
            click.echo(printable(f"Erased {name} from the past entries."))
            return
        removed = known.get(member_id := _find(known, name))
        known.remove(member_id)
    click.echo(f"Removed {removed.name}.")
    entries.erase_name(removed.name) if erase_name else entries.retire(removed.name)


@members.command()
@config_option
def password(config_path: Path) -> None:
    """Set the password of the manager's page, and sign everyone out of it.

    It also downloads the face recogniser, so that the manager can add the first member.
    """
    from livegate.access.download import fetch_recogniser
    from livegate.web.manager.certificate import certificate_files, fingerprint
    from livegate.web.manager.password import MIN_CHARS, set_password
    from livegate.web.process import url_of

    door = load_config(config_path, None, None, None)
    if not (door.manager and door.members):
        raise ConfigError(f"{config_path} needs a [manager] section, which may be empty")
    door.manager.check_certificate()
    question = f"New password ({MIN_CHARS} characters or more)"
    set_password(door.members.password_path, click.prompt(question, hide_input=True, confirmation_prompt=True))
    click.echo(f"The password is set. While the door runs, the page is at {url_of(door.manager, door.manager.port)}")
    if cert_file := certificate_files(door.manager, door.members)[0]:
        click.echo(f"Its certificate's SHA-256 fingerprint is {fingerprint(cert_file)}")
    fetch_recogniser(door.members, say)


@members.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@config_option
def export(file: Path, config_path: Path) -> None:
    """Write every member to a new file, for another door or as a backup. It holds their face templates."""
    from livegate.access.transfer import export_members

    with _store(members_config(config_path), must_exist=True).reading() as known:
        count = export_members(known, file)
    click.echo(printable(f"Members written to {file}: {count}. Keep it safe, since it is biometric data."))


@members.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@config_option
def import_file(file: Path, config_path: Path) -> None:
    """Add the members of an exported file, and update those of the same name. All of it is taken, or none."""
    from livegate.access.download import fetch_recogniser
    from livegate.access.transfer import import_members

    config = members_config(config_path)
    fetch_recogniser(config, say)
    with _store(config).changing() as known:
        added, updated = import_members(known, file)
    click.echo(f"Members added: {added}. Updated: {updated}.")
