"""Running a study file from stimuli to report."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gardenpath.core import files, tables
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import log
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result, load_result
from gardenpath.studies.plan import Plan
from gardenpath.studies.record import check_against, read_record, seal, sealed
from gardenpath.studies.study_file import Study
from gardenpath.studies.summaries import across_grid, beside_published

_MOST_SECTIONS = 24


@dataclass(frozen=True, eq=False)
class Outcome:
    """A study's word table, and its results by name.

    With a grid over stimuli or predictors, the tables are stacked, and ``words`` names each.
    """

    words: pd.DataFrame
    results: dict[str, Result]

    def __repr__(self) -> str:
        return f"Outcome({len(self.words):,} words, results={list(self.results)})"


def run_study(
    path: PathLike,
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    record: PathLike | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Run a study file. Paths in it are relative to the file.

    Parameters
    ----------
    output : gets ``words.tsv``, a folder for each result, ``report.html`` and ``record.json``
    seed : replaces those in the file
    record : an earlier run's, whose seed and model revisions are used, and whose inputs checked
    scheduler : the address of a Dask scheduler
    """
    earlier = read_record(record) if record else {}
    plan = Plan(
        Path(path), earlier.get("seed") if seed is None else seed, earlier.get("models", {})
    )
    if record:
        check_against(plan.record, earlier, record)
    if output is not None:
        files.check_writable(output, "report.html")
        if done := sealed(Path(output), plan.record):
            log.info("Nothing has changed since %s was written.", output)
            words = {name: tables.read_table(Path(output, f"{name}.tsv")) for name in done["words"]}
            return _outcome(
                words, {name: load_result(Path(output, name)) for name in done["results"]}
            )
    words, results = plan.run(scheduler, progress)
    study = plan.study
    if any(one.choices or any(own.choices for own in one.analyses) for one in study.annotations):
        results = {"grid": across_grid(study, words, results)} | results
    if study.published:
        results = {"published": beside_published(study, results)} | results
    if output is not None:
        with files.staged(output, [study.path, *plan.inputs.paths]) as scratch:
            _write(study, words, results, scratch)
            seal(scratch, plan.record | {"words": list(words), "results": list(results)})
    return _outcome(words, results)


def _write(
    study: Study, words: dict[str, pd.DataFrame], results: dict[str, Result], folder: Path
) -> None:
    from gardenpath.report.page import write_report

    for name, table in words.items():
        tables.write_table(table, folder / f"{name}.tsv")
    for name, result in results.items():
        result.save(folder / name)
    items: list[Result | pd.DataFrame] = [*results.values()]
    items += [] if results.keys() - {"grid"} else words.values()
    more = f"Only the first {_MOST_SECTIONS} results are drawn." * (len(items) > _MOST_SECTIONS)
    note = " ".join(filter(None, [study.note, more]))
    write_report(
        items[:_MOST_SECTIONS],
        folder / "report.html",
        title=study.title,
        note=note,
        figures=folder / "figures",
    )


def _outcome(words: dict[str, pd.DataFrame], results: dict[str, Result]) -> Outcome:
    if len(words) > 1:
        return Outcome(
            pd.concat([own.assign(words=name) for name, own in words.items()], ignore_index=True),
            results,
        )
    return Outcome(next(iter(words.values()), pd.DataFrame()), results)
