"""The commands for eye movements."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Folder, Protocol, Seed, StimulusColumn, TableFile, Where

Fixations = Annotated[Path, Argument(help="A table of fixations, or an EyeLink fixation report.")]
Boxes = Annotated[
    Path, Option(metavar="FILE", help="The words' boxes, or an interest-area report.")
]
Column = Annotated[
    list[str] | None, Option(metavar="ROLE=NAME", help="An unusual column, as y=y_corrected.")
]
Space = Annotated[
    str, Option(metavar="half|before|after", help="Which space between boxes a word gets.")
]


def measures(
    fixations: Fixations,
    boxes: Boxes,
    output: TableFile,
    region: Annotated[
        str | None, Option(metavar="COLUMN", help="Measure the regions that the boxes label.")
    ] = None,
    where: Where = None,
    column: Column = None,
    stimulus_column: StimulusColumn = None,
    space: Space = "half",
) -> None:
    """Compute each reader's first fixation, gaze duration, go-past time and more, for each word.

    Example: gardenpath measures fixations.csv --boxes boxes.csv -o measures.tsv
    """
    console.check_table(output, [fixations, boxes])
    table = gp.measures(
        fixations,
        boxes,
        region=region,
        where=where,
        column=column,
        stimulus_column=stimulus_column,
        space=space,
    )
    console.write_table(table, output)


def scanpath(
    fixations: Fixations,
    boxes: Boxes,
    output: Folder,
    words: Annotated[
        Path | None, Option(metavar="FILE", help="A word table with the marks.")
    ] = None,
    mark: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Or length, or duration; repeat for each.")
    ] = None,
    holdout: Annotated[
        str, Option(metavar="fixations|scanpaths|readers", help="What the models are tested on.")
    ] = "fixations",
    spillover: Annotated[
        str, Option(metavar="convolved|lagged", help="In the duration models.")
    ] = "convolved",
    screen: Annotated[
        str | None, Option(metavar="WIDTHxHEIGHT", help="Default: a box around all that was seen.")
    ] = None,
    on_words: Annotated[bool, Option("--on-words", help="Keep only fixations on words.")] = False,
    where: Where = None,
    column: Column = None,
    stimulus_column: StimulusColumn = None,
    space: Space = "half",
    protocol: Protocol = "default",
    seed: Seed = 0,
) -> None:
    """Model where, when and for how long readers fixate.

    Example: gardenpath scanpath fixations.csv --boxes boxes.csv --mark length -o results/
    """
    console.check_folder(output)
    with console.progress() as progress:
        result = gp.scanpath(
            fixations,
            boxes,
            words=words,
            mark=mark,
            holdout=holdout,
            spillover=spillover,
            screen=screen,
            on_words=on_words,
            where=where,
            column=column,
            stimulus_column=stimulus_column,
            space=space,
            protocol=protocol,
            seed=seed,
            progress=progress,
        )
    console.finish(result, output, [fixations, boxes, words])


def simulate(
    results: Annotated[Path, Argument(help="A folder that 'scanpath' wrote.")],
    output: TableFile,
    model: Annotated[str | None, Option(help="One in models.tsv. Default: the best.")] = None,
    repeats: Annotated[int, Option(help="New scanpaths for each fitted one.")] = 1,
    seed: Seed = 0,
) -> None:
    """Simulate new scanpaths from a fitted model.

    Example: gardenpath simulate results/ -o simulated.tsv
    """
    console.check_table(output, [])
    console.write_table(
        gp.simulate_scanpaths(results, model=model, repeats=repeats, seed=seed), output
    )
