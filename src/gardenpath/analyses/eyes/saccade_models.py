"""The point processes, from Poisson to marked, each fitted from the one before."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ks_1samp

from gardenpath.analyses.eyes.marks import Features
from gardenpath.analyses.eyes.split import PARAMETER_COLUMNS, Split
from gardenpath.core import columns
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError
from gardenpath.stats.scanpaths import saccades
from gardenpath.stats.scanpaths.saccades import PIXELS, Events, Process

_IN_PIXELS = np.array([1, 1, PIXELS, PIXELS])


def saccade_models(
    split: Split, corners: np.ndarray, progress: Progress | None
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame, dict[str, Any]]:
    """Return the tables, each fixation's part in the best model, and the fitted processes."""
    events, plain = _events(split, corners), split.features(None, by_reader=False)
    first = saccades.poisson(events, split.trained, published=split.published)
    starts = {
        "last fixation": (saccades.last_fixation(first), 0),
        "hawkes": (saccades.self_exciting(first, "relu" if split.published else "softplus"), 2),
    }
    plan = dict.fromkeys(starts, ("poisson", plain)) | {"shift": ("hawkes", plain)}
    plan |= {"reader": ("shift", split.features(None))} if split.readers[1:] else {}
    for name, (parent, marks) in split.ladder(list(plan)[-1], split.mark_sets).items():
        plan[name] = parent, split.features(marks)
    fitted = {"poisson": (first, plain)}
    scores = {"poisson": first.scores(events, plain.matrix(split.reader, {}))}
    for done, (name, (parent, own)) in enumerate(plan.items()):
        if progress:
            progress("Fitting saccades", done, len(plan))
        start, free = starts.get(name, (fitted[parent][0].widened(len(own.names)), 4))
        matrix = own.matrix(split.reader, split.values)
        process = saccades.fit(start, events, matrix, split.trained, free=free, priors=own.priors)
        fitted[name], scores[name] = (process, own), process.scores(events, matrix)

    parents = {name: parent for name, (parent, _) in plan.items()}
    models = split.compared({name: logliks for name, (logliks, _) in scores.items()}, parents)
    shares = pd.DataFrame(
        {name: -np.expm1(-own[split.tested]) for name, (_, own) in scores.items()}
    )
    models["rescaling_distance"] = ks_1samp(shares, np.asarray, method="asymp").statistic
    rescaling = shares.quantile(np.arange(1, 100) / 100).reset_index(names="expected")
    rows = [(name, *row) for name, pair in fitted.items() for row in _parameters(*pair)]
    tables = {"models": models, "parameters": pd.DataFrame(rows, columns=PARAMETER_COLUMNS)}

    process, own = fitted[models.loc[models["loglik"].idxmax(), "model"]]
    sources = process.sources(events.places, own.matrix(split.reader, split.values)) * _IN_PIXELS
    shown = split.paths.fixations.assign(gap=events.gaps, tested=split.tested)
    shown[["alpha", "beta", "next_x", "next_y"]] = sources
    stored = {
        name: {key: np.asarray(value).tolist() for key, value in asdict(process).items()}
        | {"features": asdict(own)}
        for name, (process, own) in fitted.items()
    }
    return tables | {"rescaling": rescaling}, shown.reset_index(drop=True), stored


def _events(split: Split, corners: np.ndarray) -> Events:
    rows, given = split.paths.fixations, split.paths.given
    gaps = np.where(split.is_first, 0, rows["onset"].diff() - rows["duration"].shift()) / 1000
    places = np.ascontiguousarray(rows[["x", "y"]].to_numpy() / PIXELS)
    faults = {
        "its x or y is empty. Leave it out with --where": ~np.isfinite(places).all(1),
        "it starts no later than the one before it ends": (gaps <= 0) & ~split.is_first,
    }
    for fault, bad in faults.items():
        if bad.any():
            raise InputError(
                f"{columns.source_of(given)}, row {given.index[bad.argmax()]}: {fault}."
            )
    return Events(gaps, split.is_first, places, float(np.prod(np.diff(corners, axis=0) / PIXELS)))


def _parameters(process: Process, features: Features) -> list[tuple[str, str, str, float]]:
    """In pixels and seconds. A term's estimate is the change that it makes by itself."""
    rows = [("background", "", "", process.background)]
    if not process.memory:
        return rows
    rows.append(("sigma", "", "", PIXELS * process.variance**0.5))
    rows += [
        (f"matrix {'xy'[i]}{'xy'[j]}", "", "", value)
        for (i, j), value in np.ndenumerate(process.matrix)
    ]
    alone = process.weights + process.weights[0] * (np.arange(len(features.names)) > 0)[:, None]
    values = process.linked(alone) * _IN_PIXELS
    values[1:] -= values[0]
    for name, column in zip(("alpha", "beta", "shift x", "shift y"), values.T, strict=True):
        rows += [(name, *key, value) for key, value in zip(features.names, column, strict=True)]
    return rows
