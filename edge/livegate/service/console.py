"""Events on standard output."""

from typing import TextIO

import click

from livegate.door.events import Attempt, Event
from livegate.door.words import describe
from livegate.printable import printable

_COLOURS = {
    "live": "green",
    "spoof": "red",
    "error": "red",
    "fault": "red",
    "lockout": "red",
    "forced": "red",
    "retry": "yellow",
    "held_open": "yellow",
}


def print_event(event: Event, file: TextIO | None = None) -> None:
    """One line: the seconds since the start, what happened, and the details."""
    label = event.verdict if isinstance(event, Attempt) else event.as_dict()["event"]
    words = printable(describe(event))
    heading = click.style(f"{label:10}" if words else label, fg=_COLOURS.get(label))
    click.echo(f"{event.at_s:7.1f} s  {heading}{words}", file)


def print_json(event: Event, file: TextIO | None = None) -> None:
    click.echo(event.as_json(), file)
