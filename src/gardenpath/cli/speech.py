"""The command that times a transcript's words."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Cache, Device
from gardenpath.core import defaults


def align(
    audio: Annotated[Path, Argument(help="A recording: WAV, FLAC, MP3 or Ogg.")],
    transcript: Annotated[Path, Option(metavar="FILE", help="Its text, as ordinarily written.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="A table, or a .TextGrid.")
    ],
    model: Annotated[
        str, Option(help="A CTC model: a Hugging Face name, or a folder.")
    ] = defaults.ALIGNER,
    device: Device = None,
    cache: Cache = True,
) -> None:
    """Find each word's onset and offset in a recording.

    Example: gardenpath align story.wav --transcript story.txt -o words.tsv
    """
    from gardenpath.core import files

    if is_grid := files.extension(output) == ".textgrid":
        files.check_outputs([output], [audio, transcript])
    else:
        console.check_table(output, [audio, transcript])
    with console.progress() as progress:
        words = gp.align(
            audio, transcript, model=model, device=device, cache=cache, progress=progress
        )
    if is_grid:
        gp.write_textgrid(words, output)
        console.tell(f"Wrote {output}")
    else:
        console.write_table(words, output)
