"""Options of the commands that read a data set."""

import click

protocol_option = click.option(
    "--protocol",
    metavar="NAME",
    help="One of a public data set's own splits: official for NUAA, 2 or 4.1 for OULU-NPU. A wrong name lists them.",
)
