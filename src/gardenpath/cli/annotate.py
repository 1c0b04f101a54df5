"""The commands that make word tables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import (
    Cache,
    Device,
    Folder,
    Language,
    Lines,
    Model,
    PositionColumn,
    Predictors,
    Scheduler,
    Seed,
    StimulusColumn,
    Unit,
    column_option,
)
from gardenpath.core import defaults

_USUAL = ["length", "frequency", "position", "surprisal"]


def annotate(
    inputs: Annotated[
        list[Path], Argument(help="Text files, TextGrids, audio, trees, or one table.")
    ],
    predictor: Predictors = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=".tsv, .csv, .parquet or .xlsx. Default: stdout."),
    ] = None,
    report: Annotated[Path | None, Option(help="Also draw the text in this HTML file.")] = None,
    model: Model = defaults.MODEL,
    language: Language = "en",
    unit: Unit = "bits",
    lines: Lines = False,
    word_column: Annotated[str | None, column_option("One word a row. Default: word.")] = None,
    stimulus_column: StimulusColumn = None,
    position_column: PositionColumn = None,
    sentence_column: Annotated[str | None, column_option("Marks the sentences.")] = None,
    context_column: Annotated[str | None, column_option("The text before each row's word.")] = None,
    text_column: Annotated[str | None, column_option("One text a row.")] = None,
    transcript: Annotated[
        list[Path] | None, Option(help="The text of a TextGrid, or of each recording.")
    ] = None,
    aligner: Annotated[str, Option(help="The CTC model that times recordings.")] = defaults.ALIGNER,
    tier: Annotated[str | None, Option(help="A TextGrid's tier of words.")] = None,
    trees: Annotated[
        list[Path] | None,
        Option(help="The texts' trees: CoNLL-U, Penn or AUTO. Repeat for each file."),
    ] = None,
    device: Device = None,
    seed: Seed = 0,
    cache: Cache = True,
    scheduler: Scheduler = None,
) -> None:
    """Compute predictors for every word.

    Example: gardenpath annotate story.txt -p length -p frequency -p surprisal -o words.tsv
    """
    from gardenpath.core import files, tables
    from gardenpath.speech.reading import read_inputs

    if output is not None:
        tables.check_output(output)
    files.check_outputs([output, report], [*inputs, *(transcript or ()), *(trees or ())])
    with console.progress() as progress:
        stimuli = read_inputs(
            inputs,
            transcript or (),
            {"model": aligner, "device": device, "cache": cache, "progress": progress},
            lines=lines,
            word_column=word_column,
            stimulus_column=stimulus_column,
            position_column=position_column,
            sentence_column=sentence_column,
            context_column=context_column,
            text_column=text_column,
            tier=tier,
            trees=trees or (),
            segment=gp.segmenter(language),
        )
        words = gp.annotate(
            stimuli,
            predictor or _USUAL,
            model=model,
            language=language,
            unit=unit,
            device=device,
            seed=seed,
            cache=cache,
            scheduler=scheduler,
            progress=progress,
        )
    if output is None:
        print(words.to_csv(sep="\t", index=False, lineterminator="\n"), end="")
    else:
        console.write_table(words, output)
    if report is not None:
        gp.write_report(words, report)
        console.tell(f"Wrote {report}")


def corpus(
    inputs: Annotated[list[Path], Argument(help="UTF-8 files with one text a line; .gz too.")],
    output: Folder,
    predictor: Predictors = None,
    model: Model = defaults.MODEL,
    language: Language = "en",
    unit: Unit = "bits",
    device: Device = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Annotate a corpus of any size, into a folder of Parquet files. The same command resumes.

    Example: gardenpath corpus articles.txt.gz -p surprisal -o articles/
    """
    with console.progress() as progress:
        count = gp.annotate_corpus(
            inputs,
            predictor or _USUAL,
            output,
            model=model,
            language=language,
            unit=unit,
            device=device,
            seed=seed,
            scheduler=scheduler,
            progress=progress,
        )
    console.tell(f"Wrote {count:,} rows to {output}")


def cache(
    kinds: Annotated[
        list[str] | None, Argument(help="With --clear. Default: all but the downloaded data.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Delete entries.")] = False,
) -> None:
    """Show or clear the cache of computed values. GARDENPATH_CACHE moves it.

    Example: gardenpath cache --clear
    """
    from gardenpath.core import files

    if clear:
        gp.clear_cache(kinds or ())
    print(files.cache_folder())
    console.show(gp.show_cache().drop(columns="folder"), decimals=1)


def predictors() -> None:
    """List the predictors and their options.

    Example: gardenpath predictors
    """
    console.show_entries(gp.list_predictors())
    print("\nSet options as -p NAME:key=value,key=value. Every predictor takes as=NEW_NAME.")
