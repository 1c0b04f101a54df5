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
