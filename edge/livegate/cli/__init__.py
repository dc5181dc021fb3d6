"""The command line. Nothing is imported until a command needs it, so that `--help` is quick."""

import gc
import os
from importlib import import_module
from typing import Any

import click

from livegate.errors import LivegateError

# Each command's module, which has a function of the same name, and its line in the help.
_COMMANDS = {
    "demo": ("demo", "See the door judge three made-up clips. Needs no camera."),
    "try": ("try_door", "Enrol your face at a webcam, and open a simulated door."),
    "check": ("check", "Judge the largest face in each picture."),
    "run": ("run", "Run the door on a camera or a recording."),
    "members": ("members", "Say who may come in by face."),
    "doctor": ("doctor", "Check an installed door, and say how to mend it."),
    "record": ("record", "Record people and attacks at a door's own camera."),
    "calibrate": ("calibrate", "Choose one door's threshold from its recordings."),
    "bench": ("bench", "Time each stage against its budget."),
    "train": ("train", "Train or fine-tune a model from a recipe."),
    "convert": ("convert", "Turn training runs into an int8 bundle."),
    "evaluate": ("evaluate", "Measure error rates, and write a report."),
    "attack": ("attack", "Measure a training run against adversarial examples."),
}

# What is loaded by now lives to the end. Searching it for garbage at exit would take a sixth of `--help`'s time.
gc.freeze()


class _UserError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _ = _COMMANDS[cmd_name]
        return getattr(import_module(f"livegate.cli.{module}"), module)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LivegateError, OSError) as error:
            raise _UserError(str(error)) from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="livegate")
def main() -> None:
    """Tell a live face from a print or a screen, and drive a door with the answer."""
    # livegate's matrices are small, and OpenBLAS's idle threads spin for a tenth of a second when NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
