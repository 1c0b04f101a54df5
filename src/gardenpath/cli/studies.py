"""The commands that run whole studies and fetch public data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Folder, Model, Scheduler, Seed
from gardenpath.core import defaults

if TYPE_CHECKING:
    from gardenpath.studies.study import Outcome

OptionalFolder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="Default: NAME-results.")
]
StudySeed = Annotated[int | None, Option(min=0, help="Replaces the study's own seeds.")]


def demo(output: Folder = Path("demo"), model: Model = defaults.MODEL, seed: Seed = 0) -> None:
    """Run the main job on garden-path sentences and simulated reading times.

    Example: gardenpath demo -o demo/
    """
    from gardenpath.studies.demo import NOTE

    with console.progress() as progress:
        outcome = gp.demo(output, model=model, seed=seed, progress=progress)
    print(NOTE, end="\n\n")
    _show(outcome, output)


def run(
    study: Annotated[Path, Argument(help="A study file.")],
    output: OptionalFolder = None,
    seed: StudySeed = None,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Repeat the run that wrote this record.json.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a study file, from stimuli to report.

    Example: gardenpath run study.toml -o results/
    """
    output = output or study.parent / f"{study.stem}-results"
    with console.progress() as progress:
        outcome = gp.run_study(
            study, output, seed=seed, record=record, scheduler=scheduler, progress=progress
        )
    _show(outcome, output)


def reproduce(
    name: Annotated[
        str,
        Argument(
            help="reading, natural-stories, generalised-surprisal, similarity, ias, focal-areas, "
            "alice, pieman, parallel-parsing, ccg-fmri, scanpaths, garden-paths, contours or "
            "locality."
        ),
    ],
    output: OptionalFolder = None,
    seed: StudySeed = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat a published analysis, and show our figures beside its own.

    Example: gardenpath reproduce reading -o reading/
    """
    output = output or Path(f"{name}-results")
    with console.progress() as progress:
        outcome = gp.reproduce(name, output, seed=seed, scheduler=scheduler, progress=progress)
    _show(outcome, output)


def list_data() -> None:
    """List the public data sets.

    Example: gardenpath data list
    """
    console.show_entries(gp.list_data())


def fetch_data(
    name: Annotated[str, Argument(help="See 'gardenpath data list'.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Default: in the cache.")
    ] = None,
) -> None:
    """Download and check a data set, write its tidy tables, and print their paths.

    Example: gardenpath data fetch naturalstories -o data/
    """
    for path in gp.fetch_data(name, output):
        print(path)


def _show(outcome: Outcome, output: Path) -> None:
    for result in outcome.results.values():
        console.show_result(result)
    console.tell(f"Wrote {output / 'report.html'}")
