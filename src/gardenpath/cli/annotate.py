"""The commands that make word tables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import (
    Device,
    Language,
    Lines,
    Model,
    PositionColumn,
    Seed,
    StimulusColumn,
)
from gardenpath.core import defaults


def _column(meaning: str) -> object:
    return Option(metavar="COLUMN", help=meaning)


def annotate(
    inputs: Annotated[list[Path], Argument(help="Text files, TextGrids, trees, or one table.")],
    predictor: Annotated[
        list[str] | None,
        Option(
            "--predictor",
            "-p",
            metavar="NAME[:KEY=VALUE,…]",
            help="Repeat for each; see 'gardenpath predictors'. Default: length, frequency, "
            "position and surprisal.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=".tsv, .csv, .parquet or .xlsx. Default: stdout."),
    ] = None,
    report: Annotated[Path | None, Option(help="Also draw the text in this HTML file.")] = None,
    model: Model = defaults.MODEL,
    language: Language = "en",
    unit: Annotated[str, Option(metavar="bits|nats", help="For surprisal and entropy.")] = "bits",
    lines: Lines = False,
    word_column: Annotated[str | None, _column("One word a row. Default: word.")] = None,
    stimulus_column: StimulusColumn = None,
    position_column: PositionColumn = None,
    sentence_column: Annotated[str | None, _column("Marks the sentences.")] = None,
    context_column: Annotated[str | None, _column("The text before each row's word.")] = None,
    text_column: Annotated[str | None, _column("One text a row.")] = None,
    transcript: Annotated[Path | None, Option(help="The spelling for a TextGrid's words.")] = None,
    tier: Annotated[str | None, Option(help="A TextGrid's tier of words.")] = None,
    trees: Annotated[
        list[Path] | None,
        Option(help="The texts' trees: CoNLL-U, Penn or AUTO. Repeat for each file."),
    ] = None,
    device: Device = None,
    seed: Seed = 0,
    cache: Annotated[bool, Option(help="Reuse and keep a model's values on disk.")] = True,
) -> None:
    """Compute predictors for every word.

    Example: gardenpath annotate story.txt -p length -p frequency -p surprisal -o words.tsv
    """
    from gardenpath.core import files, tables

    if output is not None:
        tables.check_output(output)
    files.check_outputs([output, report], [*inputs, transcript, *(trees or ())])
    stimuli = gp.read_stimuli(
        inputs,
        lines=lines,
        word_column=word_column,
        stimulus_column=stimulus_column,
        position_column=position_column,
        sentence_column=sentence_column,
        context_column=context_column,
        text_column=text_column,
        tier=tier,
        transcript=transcript,
        trees=trees or (),
        segment=gp.segmenter(language),
    )
    with console.progress() as progress:
        words = gp.annotate(
            stimuli,
            predictor or ["length", "frequency", "position", "surprisal"],
            model=model,
            language=language,
            unit=unit,
            device=device,
            seed=seed,
            cache=cache,
            progress=progress,
        )
    if output is None:
        print(words.to_csv(sep="\t", index=False, lineterminator="\n"), end="")
    else:
        gp.write_table(words, output)
        console.tell(f"Wrote {len(words):,} rows to {output}")
    if report is not None:
        gp.write_report(words, report)
        console.tell(f"Wrote {report}")


def predictors() -> None:
    """List the predictors and their options.

    Example: gardenpath predictors
    """
    console.show_entries(gp.list_predictors())
    print("\nSet options as -p NAME:key=value,key=value. Every predictor takes as=NEW_NAME.")
