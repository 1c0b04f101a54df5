"""Published analyses, each kept as a study file."""

from pathlib import Path

from gardenpath.core import files
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import check_choice
from gardenpath.core.files import PathLike
from gardenpath.studies.study import Outcome, run_study

RECIPES = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}


def reproduce(
    name: str,
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Run a published analysis end to end. Its study file is saved too, as a start for yours."""
    check_choice("The reproduction", name, RECIPES)
    outcome = run_study(RECIPES[name], output, seed=seed, progress=progress)
    if output is not None:
        with files.staged(output) as scratch:
            (scratch / "study.toml").write_bytes(RECIPES[name].read_bytes())
    return outcome
