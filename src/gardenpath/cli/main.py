"""The ``gardenpath`` program."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from gardenpath.cli import (
    annotate,
    compare,
    console,
    eyes,
    fmri,
    parsers,
    production,
    speech,
    studies,
)
from gardenpath.core.errors import InputError, log
from gardenpath.core.version import __version__

BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
data = typer.Typer(
    no_args_is_help=True, help="List and fetch public data sets.\n\nExample: gardenpath data list"
)
app.command()(annotate.annotate)
app.command()(annotate.corpus)
app.command()(speech.align)
app.command()(compare.compare)
app.command()(compare.predict)
app.command()(compare.conditions)
app.command()(eyes.measures)
app.command()(eyes.scanpath)
app.command()(eyes.simulate)
app.command()(fmri.fmri)
app.command()(production.contour)
app.command()(production.locality)
app.command()(annotate.predictors)
app.command()(parsers.parse)
app.command()(parsers.convert)
app.command()(parsers.train)
app.command()(parsers.evaluate)
app.command()(studies.demo)
app.command()(studies.run)
app.command()(studies.reproduce)
app.command()(annotate.cache)
app.add_typer(data, name="data")
data.command("list")(studies.list_data)
data.command("fetch")(studies.fetch_data)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gardenpath {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Word-by-word predictors from language models, tested against human data.

    Example: gardenpath demo -o demo/
    """


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.tell(
            ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        )


def _skip_last_collection() -> None:
    # Triton, which comes with PyTorch's CUDA builds, would report its objects as leaked.
    if "triton" not in sys.modules:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Importing torch and transformers makes a million lasting objects. Searching them for
        # garbage, again and again and once more at exit, would take a quarter of a short job.
        gc.set_threshold(100_000)
        atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Words may be in any script.
    notices = _Notices()
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="gardenpath")
    except InputError as error:
        console.tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
    finally:
        log.removeHandler(notices)
