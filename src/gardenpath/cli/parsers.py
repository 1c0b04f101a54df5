"""The commands that use, train and score parsers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Device, Folder, Language, Lines, Seed
from gardenpath.parsers.recipe import Recipe


def parse(
    inputs: Annotated[list[Path], Argument(help="Text files, TextGrids, trees, or one table.")],
    grammar: Annotated[str, Option(metavar="ud|sud|cfg|ccg", help="The kind of tree.")] = "ud",
    output: Annotated[Path | None, Option("--output", "-o", help="Default: stdout.")] = None,
    language: Language = "en",
    parser: Annotated[Path | None, Option(metavar="DIR", help="Your own, from 'train'.")] = None,
    tokenized: Annotated[
        bool, Option("--tokenized", help="One sentence a line; tokens are kept as given.")
    ] = False,
    lines: Lines = False,
    text_column: Annotated[str | None, Option(metavar="COLUMN", help="One text a row.")] = None,
    device: Device = None,
) -> None:
    """Parse text, and write CoNLL-U, Penn brackets (cfg) or AUTO (ccg).

    Example: gardenpath parse story.txt --grammar ud -o story.conllu
    """
    from gardenpath.core import files

    files.check_outputs([output], inputs)
    stimuli = gp.read_stimuli(
        inputs,
        lines=lines or (tokenized and not text_column),
        text_column=text_column,
        segment=None if tokenized else gp.segmenter(language, parser),
    )
    with console.progress() as progress:
        trees = gp.parse(
            stimuli,
            grammar=grammar,
            language=language,
            parser=parser,
            tokenized=tokenized,
            device=device,
            progress=progress,
        )
    _write(trees, output)


def convert(
    trees: Annotated[Path, Argument(help="Penn trees with function tags and traces.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: stdout.")] = None,
) -> None:
    """Convert Penn trees to CCGbank-style derivations, and write AUTO.

    Example: gardenpath convert story.mrg -o story.auto
    """
    from gardenpath.core import files

    files.check_outputs([output], [trees])
    _write(gp.convert_trees(trees), output)


def _write(trees: list, output: Path | None) -> None:
    from gardenpath.grammar.writing import format_trees

    if output is None:
        print(format_trees(trees), end="")
    else:
        gp.write_trees(trees, output)
        console.tell(f"Wrote {len(trees):,} sentences to {output}")


def train(
    grammar: Annotated[str, Argument(help="ud, sud, cfg or ccg.")],
    treebank: Annotated[Path, Argument(help="A file of trees, or a folder with train and dev.")],
    output: Folder,
    development: Annotated[
        Path | None, Option(help="Picks the best epoch. Default: dev, or every tenth sentence.")
    ] = None,
    language: Language = Recipe.language,
    encoder: Annotated[
        str | None, Option(help="A hub name or folder. Default: GPT-2 or RoBERTa, else mBERT.")
    ] = None,
    layer: Annotated[int | None, Option(help="The last block used.")] = None,
    first_adapted: Annotated[
        int | None, Option(help="The first block with adapters. Default: 1; none for cfg and ccg.")
    ] = None,
    rank: Annotated[int, Option(help="Of the adapters.")] = Recipe.rank,
    start_from: Annotated[
        Path | None, Option(metavar="PARSER", help="Go on from a folder, or en-ud, en-cfg …")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the treebank.")] = None,
    learning_rate: Annotated[float | None, Option(help="At its peak.")] = None,
    batch_size: Annotated[int | None, Option(help="In the encoder's tokens.")] = None,
    joint_weight: Annotated[
        float, Option(help="Share of the loss that is generative; 1 is the published loss.")
    ] = Recipe.joint_weight,
    transcripts: Annotated[
        float, Option(help="Share of sentences shown in lower case without punctuation.")
    ] = Recipe.transcripts,
    masks: Annotated[
        bool, Option(help="Forced steps are certain, and trees have one root.")
    ] = True,
    device: Device = None,
    seed: Seed = 0,
) -> None:
    """Train a parser. The same command resumes an interrupted run.

    Example: gardenpath train ud UD_German-GSD/ --language de -o german/
    """
    with console.progress() as progress:
        history = gp.train(
            grammar,
            treebank,
            output,
            development=development,
            start_from=start_from,
            device=device,
            progress=progress,
            language=language,
            encoder=encoder,
            layer=layer,
            first_adapted=first_adapted,
            rank=rank,
            epochs=epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            joint_weight=joint_weight,
            transcripts=transcripts,
            masks=masks,
            seed=seed,
        )
    console.show(history, decimals=2)
    console.tell(f"Wrote the best epoch to {output}")


def evaluate(
    parser: Annotated[str, Argument(help="ud, sud, cfg, ccg, or a folder from 'train'.")],
    treebank: Annotated[Path, Argument(help="A file of trees, or a folder with a dev file.")],
    language: Language = "en",
    device: Device = None,
) -> None:
    """Score a parser on a treebank, as written and as a transcript.

    Example: gardenpath evaluate ud en_ewt-ud-dev.conllu
    """
    with console.progress() as progress:
        scores = gp.evaluate(parser, treebank, language=language, device=device, progress=progress)
    console.show(scores, decimals=2)
