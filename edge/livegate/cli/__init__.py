"""The command line. Commands import what they need when called, so that `--help` is quick."""

import gc
import os
from typing import Any

import click

from livegate.cli.attack import attack
from livegate.cli.bench import bench
from livegate.cli.calibrate import calibrate
from livegate.cli.check import check
from livegate.cli.convert import convert
from livegate.cli.demo import demo
from livegate.cli.doctor import doctor
from livegate.cli.evaluate import evaluate
from livegate.cli.record import record
from livegate.cli.run import run
from livegate.cli.train import train
from livegate.errors import LivegateError

# What is loaded by now lives to the end. Searching it for garbage at exit would take a sixth of `--help`'s time.
gc.freeze()


class _UserError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LivegateError, OSError) as error:
            raise _UserError(str(error)) from error


@click.group(
    cls=_Commands,
    commands=[demo, check, run, doctor, record, calibrate, bench, train, convert, evaluate, attack],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="livegate")
def main() -> None:
    """Tell a live face from a print or a screen, and drive a door with the answer."""
    # livegate's matrices are small, and OpenBLAS's idle threads spin for a tenth of a second when NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
