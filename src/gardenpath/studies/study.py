"""Running a study file from stimuli to report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.analyses.comparison import compare
from gardenpath.analyses.conditions import condition_effects
from gardenpath.analyses.fmri.analysis import fmri
from gardenpath.core import files, tables
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result
from gardenpath.core.stimulus import Stimuli
from gardenpath.datasets.catalogue import load_data
from gardenpath.parsers.store import segmenter
from gardenpath.predictors import calibration, registry
from gardenpath.predictors.annotation import annotate
from gardenpath.predictors.base import Predictor
from gardenpath.report.page import write_report
from gardenpath.responses.reader import read_responses
from gardenpath.stats.expressions import Evaluator
from gardenpath.stimuli.reader import read_stimuli
from gardenpath.studies.study_file import Study, Table, read_study


@dataclass(frozen=True, eq=False)
class Outcome:
    """A study's word table, and its results by name."""

    words: pd.DataFrame
    results: dict[str, Result]


def run_study(
    path: PathLike,
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Run a study file. Paths in it are relative to the file.

    ``output`` gets ``words.tsv``, a folder for each result, and one ``report.html``.
    ``seed`` replaces those in the file.
    """
    study = read_study(path)
    folder, options = study.path.parent, dict(study.annotate)
    if "model" in options:
        options["model"] = _model(options["model"], folder)
    predictors = [_located(registry.parse(text), folder) for text in options.pop("predictors")]
    stimuli = _stimuli(
        study.stimuli | {"segment": segmenter(options.get("language", "en"))}, folder
    )
    seeded: Table = {} if seed is None else {"seed": seed}
    # Reading the data first finds their faults before the model's long run.
    calls = {
        name: _PREPARE[kind](options | seeded, folder)
        for name, (kind, options) in study.analyses.items()
    }
    words = annotate(stimuli, predictors, **options | seeded, progress=progress)

    results = {}
    for name, call in calls.items():
        result, title = call(words, progress=progress), study.analyses[name][1].get("title", name)
        results[name] = replace(result, settings=result.settings | {"title": title})
    if study.published:
        results = {"published": _beside_published(study, results)} | results
    outcome = Outcome(words, results)
    if output is not None:
        with files.staged(output, study.inputs) as scratch:
            tables.write_table(words, scratch / "words.tsv")
            for name, result in results.items():
                result.save(scratch / name)
            items: Sequence[Result | pd.DataFrame] = list(results.values()) or [words]
            write_report(
                items,
                scratch / "report.html",
                title=study.title,
                note=study.note,
                figures=scratch / "figures",
            )
    return outcome


def _comparison(options: Table, folder: Path) -> Callable[..., Result]:
    options.pop("title", None)
    if file := options.pop("responses_file", None):
        kind = options.get("response_kind", "auto")
        options["responses"] = read_responses(folder / file, options["responses"], kind=kind)
    return partial(compare, **options)


def _fmri(options: Table, folder: Path) -> Callable[..., Result]:
    options.pop("title", None)
    for key in {"bold", "audio", "confounds", "atlas", "regions", "sections", "mask"} & set(
        options
    ):
        if isinstance(given := options[key], list):
            options[key] = [folder / path for path in given]
        elif given.startswith("data:"):
            options[key] = load_data(*given.removeprefix("data:").split("/", 1))
        elif given not in ("glasser", "none"):
            options[key] = folder / given
    return partial(fmri, **options)


def _conditions(options: Table, folder: Path) -> Callable[..., Result]:
    return partial(
        condition_effects, **{k: v for k, v in options.items() if k not in ("title", "seed")}
    )


_PREPARE = {"compare": _comparison, "fmri": _fmri, "conditions": _conditions}


def _model(name: str, folder: Path) -> str:
    return str(folder / name) if (folder / name).is_dir() else name


def _located(predictor: Predictor, folder: Path) -> Predictor:
    """Make a predictor's own files relative to the study."""
    settings = predictor.settings()
    moved: dict[str, Any] = {}
    if settings.get("table"):
        moved["table"] = str(folder / settings["table"])
    if settings.get("calibration") not in (None, *calibration.NAMED):
        moved["calibration"] = str(folder / settings["calibration"])
    for key in filter(settings.get, ("model", "parser", "embedder")):
        moved[key] = _model(settings[key], folder)
    return replace(predictor, **moved)


def _stimuli(section: Table, folder: Path) -> Stimuli:
    options = dict(section)
    part = options.pop("part", None)
    for key in {"transcript", "trees"} & set(options):
        given = options[key]
        options[key] = folder / given if isinstance(given, str) else [folder / one for one in given]
    if "data" in options:
        return read_stimuli(load_data(options.pop("data"), part), **options)
    paths = [given] if isinstance(given := options.pop("path"), str) else given
    return read_stimuli([folder / path for path in paths], **options)


def _beside_published(study: Study, results: dict[str, Result]) -> Result:
    rows = []
    for figures in study.published:
        table = results[figures["compare"]]["comparisons"]
        measured = Evaluator(table, "measure")(figures["measure"])
        ours = dict(
            zip(zip(table["response"], table["candidate"], strict=True), measured, strict=True)
        )
        for response, values in figures["values"].items():
            for candidate, value in values.items() if isinstance(values, dict) else [("", None)]:
                if (response, candidate) not in ours or not isinstance(value, int | float):
                    raise InputError(
                        f"{study.path}, [[published]]: write values as RESPONSE = {{ CANDIDATE = "
                        f"number }}, for pairs that were compared; {response!r} is not so."
                    )
                rows.append(
                    (figures["source"], response, candidate, ours[response, candidate], value)
                )
    table = pd.DataFrame(rows, columns=["source", "response", "candidate", "ours", "published"])
    notes = {figures["source"]: figures.get("note", "") for figures in study.published}
    table["difference"] = table["ours"] - table["published"]
    return Result("reproduction", {"reproduction": table}, settings={"notes": notes})
