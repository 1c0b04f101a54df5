"""Published analyses, each kept as a study file."""

from pathlib import Path

import pandas as pd

from gardenpath.core import files
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import check_choice
from gardenpath.core.files import PathLike
from gardenpath.report.page import write_report
from gardenpath.studies.study import Outcome, run_study
from gardenpath.studies.study_file import read_study

_FOLDER = Path(__file__).with_name("recipes")
RECIPES = {path.stem: path for path in sorted(_FOLDER.iterdir())}
"""A study file, or a folder with one for each data set."""


def reproduce(
    name: str,
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Run a published analysis end to end. Its study file is saved too, as a start for yours.

    With several data sets, each has a subfolder, and its name is in the words' ``study``
    column and in front of its results' names.
    """
    check_choice("The reproduction", name, RECIPES)

    def run(recipe: Path, folder: PathLike | None) -> Outcome:
        outcome = run_study(recipe, folder, seed=seed, scheduler=scheduler, progress=progress)
        if folder is not None:
            with files.staged(folder) as scratch:
                (scratch / "study.toml").write_bytes(recipe.read_bytes())
                for other in recipe.parent.glob("*.toml"):
                    if f'"{other.name}"' in files.read_text(recipe):
                        (scratch / other.name).write_bytes(other.read_bytes())
        return outcome

    if RECIPES[name].is_file():
        return run(RECIPES[name], output)
    parts = {
        path.stem: run(path, output and Path(output, path.stem))
        for path in sorted(RECIPES[name].glob("*.toml"))
    }
    results = {f"{part}/{n}": one for part in parts for n, one in parts[part].results.items()}
    if output is not None:
        notes = dict.fromkeys(
            read_study(path).note for path in sorted(RECIPES[name].glob("*.toml"))
        )
        title, note = name.replace("-", " ").capitalize(), " ".join(filter(None, notes))
        write_report(list(results.values()), Path(output, "report.html"), title=title, note=note)
    words = [outcome.words.assign(study=part) for part, outcome in parts.items()]
    return Outcome(pd.concat(words, ignore_index=True), results)
