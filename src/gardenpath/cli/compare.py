"""The commands that test predictors against responses, and apply the fitted models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import (
    Folder,
    PositionColumn,
    Protocol,
    Seed,
    StimulusColumn,
    TableFile,
    Where,
)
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
    where: Where = None,
    cluster: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Or stimulus, or sentence. Folds and tests keep it whole."),
    ] = None,
    contrast: Annotated[
        list[str] | None, Option(metavar="A,B", help="Test two candidates against each other.")
    ] = None,
    random: Annotated[
        str | None,
        Option(metavar="TERMS", help="Fit mixed models: '(1 + x | reader) + (1 | item)'."),
    ] = None,
    family: Annotated[
        str,
        Option(metavar="auto|gaussian|binomial", help="With --random; auto: 0 or 1 is binomial."),
    ] = "auto",
    reml: Annotated[bool, Option("--reml", help="With --random: estimates by REML.")] = False,
    region: Annotated[
        str | None, Option(metavar="COLUMN", help="Analyse the regions that this column labels.")
    ] = None,
    protocol: Protocol = "default",
    stimulus_column: StimulusColumn = None,
    position_column: PositionColumn = None,
    seed: Seed = 0,
) -> None:
    """Test whether predictors explain reading times or ERPs beyond a baseline.

    Example: gardenpath compare words.tsv -r RT --add surprisal --spillover 2 -o results/
    """
    if responses is None and (on or offset):
        raise InputError("--on and --offset go with --responses FILE.")
    console.check_folder(output)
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
            random=random,
            family=family,
            reml=reml,
            region=region,
            protocol=protocol,
            response_kind=response_kind,
            on=on,
            offset=offset,
            stimulus_column=stimulus_column,
            position_column=position_column,
            seed=seed,
            progress=progress,
        )
    console.finish(result, output, [words, responses])


def predict(
    results: Annotated[Path, Argument(help="A folder that 'compare' wrote.")],
    words: Annotated[Path, Argument(help="Other words, annotated in the same way.")],
    output: TableFile,
) -> None:
    """Add each fitted model's predictions, such as milliseconds, to a word table.

    Example: gardenpath predict results/ items.tsv -o predicted.tsv
    """
    console.check_table(output, [words])
    console.write_table(gp.predict(results, words), output)


def conditions(
    words: Annotated[Path, Argument(help="A word table.")],
    measure: Annotated[list[str], Option(metavar="COLUMN", help="Or a pattern; repeat for each.")],
    condition: Annotated[str, Option(metavar="COLUMN", help="Holds each text's condition.")],
    levels: Annotated[str, Option(metavar="A,B", help="The difference is A less B.")],
    critical: Annotated[str, Option(metavar="COLUMN", help="Holds the critical word's index.")],
    output: Folder,
    item: Annotated[str, Option(metavar="COLUMN", help="Pairs the conditions.")] = "item",
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Groups, such as constructions.")
    ] = None,
    spillover: Annotated[int, Option(min=0, help="Also this many words after it.")] = 0,
) -> None:
    """Compare predictors, or predicted times, between two conditions at a critical word.

    Example: gardenpath conditions words.tsv --measure surprisal --condition ambiguity
    --levels ambiguous,unambiguous --critical critical_word -o effects/
    """
    result = gp.condition_effects(
        words,
        measures=measure,
        condition=condition,
        levels=levels,
        critical=critical,
        item=item,
        by=by,
        spillover=spillover,
    )
    console.finish(result, output, [words])
