"""The command line. Commands import the library inside their bodies, so that help is quick."""

import io
import signal
import sys
import warnings
from typing import Any, NoReturn

import typer

from linkmix.cli.campaign import ask, show, tell
from linkmix.cli.export import export
from linkmix.cli.generate import generate
from linkmix.cli.learn_linkage import learn_linkage
from linkmix.cli.reproduce import reproduce
from linkmix.cli.solve import solve
from linkmix.cli.study import study
from linkmix.errors import InputError, MissingExtraError

app = typer.Typer(
    help="Optimize discrete functions by learning which variables belong together.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(short_help="Optimize an instance, a Python function or a program.")(solve)
app.command(short_help="Write the next trials of a campaign to a spreadsheet.")(ask)
app.command(short_help="Store the values in a spreadsheet in a campaign.")(tell)
app.command(short_help="Show the state of a campaign or a checkpoint.")(show)
app.command()(generate)
app.command(short_help="Compare algorithms over problems, sizes and seeds.")(study)
app.command()(reproduce)
app.command()(learn_linkage)
app.command()(export)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    warnings.formatwarning = _warning_line
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="linkmix", standalone_mode=False))
    except typer.TyperException as error:
        _refuse(error.format_message())
    except (InputError, MissingExtraError) as error:
        _refuse(str(error))
    except OSError as error:
        if hasattr(error, "linkmix_result"):  # the objective's own
            raise
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _warning_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"linkmix: warning: {message}\n"


def _refuse(message: str) -> NoReturn:
    print("linkmix:", *message.split("\n"), file=sys.stderr)
    sys.exit(2)
