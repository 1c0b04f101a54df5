"""The commands for information contours and information locality."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import (
    Device,
    Folder,
    PositionColumn,
    Seed,
    StimulusColumn,
    column_option,
)


def contour(
    words: Annotated[Path, Argument(help="A word table.")],
    output: Folder,
    column: Annotated[str, column_option("The contour; or an expression.")] = "surprisal",
    isolated: Annotated[str | None, column_option("The same without context.")] = None,
    unit: Annotated[
        list[str] | None, column_option("Labels nested units; repeat for each.")
    ] = None,
    rst: Annotated[
        list[Path] | None, Option(help="Discourse trees: .rs3, .rs4, .dis, .jsonl, or a folder.")
    ] = None,
    speaker: Annotated[str | None, column_option("Gives trends by speaker or role.")] = None,
    group: Annotated[str | None, column_option("Labels texts to compare, such as genres.")] = None,
    smooth: Annotated[int, Option(help="Regressions explain the mean of so many words.")] = 1,
    orders: Annotated[int | None, Option(help="Of the sinusoids. Default: up to 20.")] = None,
    power: Annotated[float, Option(help="Of the super-linear measure.")] = 2.0,
    stimulus_column: StimulusColumn = None,
    position_column: PositionColumn = None,
    seed: Seed = 0,
) -> None:
    """Analyse how information is spread: uniformity, trends, structure and periodicity.

    Example: gardenpath contour words.tsv --group genre --rst trees/ -o results/
    """
    console.check_folder(output)
    with console.progress() as progress:
        result = gp.contour(
            words,
            column=column,
            isolated=isolated,
            unit=unit,
            rst=rst or (),
            speaker=speaker,
            group=group,
            smooth=smooth,
            orders=orders,
            power=power,
            stimulus_column=stimulus_column,
            position_column=position_column,
            seed=seed,
            progress=progress,
        )
    console.finish(result, output, [words])


def locality(
    output: Folder,
    corpus: Annotated[
        Path | None,
        Argument(help="One sentence a line, or an automaton's JSON. Default: random automata."),
    ] = None,
    perturbation: Annotated[
        list[str] | None,
        Option(help="original, reverse, even_odd, odd_even, shuffle, window3 … Default: all."),
    ] = None,
    seeds: Annotated[int, Option(help="Versions of each random perturbation.")] = 1,
    order: Annotated[int, Option(help="The highest m.")] = 5,
    learn: Annotated[
        bool, Option("--learn", help="Train an LSTM and a Transformer on each.")
    ] = False,
    preset: Annotated[
        str, Option(metavar="small|paper", help="The paper's sizes need a GPU.")
    ] = "small",
    device: Device = None,
    seed: Seed = 0,
) -> None:
    """Compute the local entropy of languages, and see how well models learn them.

    Example: gardenpath locality sentences.txt --learn -o results/
    """
    console.check_folder(output)
    with console.progress() as progress:
        result = gp.locality(
            corpus,
            perturbation=perturbation,
            seeds=seeds,
            order=order,
            learn=learn,
            preset=preset,
            device=device,
            seed=seed,
            progress=progress,
        )
    console.finish(result, output, [corpus])
