"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder for the results.")]
Model = Annotated[str, Option(help="A causal model: a Hugging Face name, or a folder.")]
Protocol = Annotated[
    str, Option(metavar="default|published", help="The published tests are not calibrated.")
]
Seed = Annotated[int, Option(min=0, help="Seed for everything drawn at random.")]
StimulusColumn = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Tells texts apart; several as A,B.")
]
PositionColumn = Annotated[str | None, Option(metavar="COLUMN", help="Orders a text's words.")]
Language = Annotated[str, Option(help="The text's language, such as en, de or zh.")]
Lines = Annotated[bool, Option("--lines", help="Each line is a stimulus of its own.")]
Device = Annotated[str | None, Option(help="cpu, cuda, … Default: a GPU if present.")]
TableFile = Annotated[
    Path, Option("--output", "-o", metavar="FILE", help="A .tsv, .csv, .parquet or .xlsx file.")
]
Where = Annotated[str | None, Option(metavar="EXPRESSION", help="Keep only these rows.")]


def column_option(meaning: str) -> object:
    return Option(metavar="COLUMN", help=meaning)


Cache = Annotated[bool, Option(help="Reuse and keep a model's values on disk.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Unit = Annotated[str, Option(metavar="bits|nats", help="For surprisal and entropy.")]
Predictors = Annotated[
    list[str] | None,
    Option(
        "--predictor",
        "-p",
        metavar="NAME[:KEY=VALUE,…]",
        help="Repeat for each; see 'gardenpath predictors'. Default: length, frequency, "
        "position and surprisal.",
    ),
]
