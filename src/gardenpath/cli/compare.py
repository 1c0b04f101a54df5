"""The command that tests predictors against responses."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Folder, PositionColumn, Protocol, Seed, StimulusColumn
from gardenpath.core import defaults
from gardenpath.core.errors import InputError


def compare(
    words: Annotated[Path, Argument(help="A word table.")],
    response: Annotated[
        list[str],
        Option("--response", "-r", metavar="COLUMN", help="Repeat for each; log(COLUMN) too."),
    ],
    add: Annotated[list[str], Option(metavar="FORMULA", help="A candidate; repeat for each.")],
    output: Folder,
    baseline: Annotated[str, Option(metavar="FORMULA", help="In every model.")] = defaults.BASELINE,
    spillover: Annotated[int, Option(help="Also enter this many preceding words.")] = 0,
    responses: Annotated[
        Path | None, Option(metavar="FILE", help="Responses, if they are not in the word table.")
    ] = None,
    on: Annotated[
        str | None,
        Option(metavar="TEXT,POSITION", help="Keys of --responses, as NAME or THEIRS=OURS."),
    ] = None,
    offset: Annotated[int, Option(help="Add this to the positions in --responses.")] = 0,
    response_kind: Annotated[
        str, Option(metavar="auto|time|other", help="Times of zero or less are left out.")
    ] = "auto",
    where: Annotated[str | None, Option(metavar="EXPRESSION", help="Keep only these rows.")] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Or stimulus, or sentence. Folds and tests keep it whole."),
    ] = None,
    contrast: Annotated[
        list[str] | None, Option(metavar="A,B", help="Test two candidates against each other.")
    ] = None,
    protocol: Protocol = "default",
    stimulus_column: StimulusColumn = None,
    position_column: PositionColumn = None,
    seed: Seed = 0,
) -> None:
    """Test whether predictors explain reading times or ERPs beyond a baseline.

    Example: gardenpath compare words.tsv -r RT --add surprisal --spillover 2 -o results/
    """
    from gardenpath.core import files

    if responses is None and (on or offset):
        raise InputError("--on and --offset go with --responses FILE.")
    files.check_writable(output, "report.html")
    with console.progress() as progress:
        result = gp.compare(
            words,
            gp.read_responses(responses, response, kind=response_kind) if responses else response,
            add=add,
            baseline=baseline,
            spillover=spillover,
            cluster=cluster,
            where=where,
            contrast=contrast or (),
            protocol=protocol,
            response_kind=response_kind,
            on=on,
            offset=offset,
            stimulus_column=stimulus_column,
            position_column=position_column,
            seed=seed,
            progress=progress,
        )
    with files.staged(output, [words, responses]) as scratch:
        gp.write_results(result, scratch)
    console.show_result(result)
    console.tell(f"Wrote {output / 'report.html'}")
