"""The models of how long fixations last."""

import pandas as pd

from gardenpath.analyses.eyes.marks import DURATION
from gardenpath.analyses.eyes.split import PARAMETER_COLUMNS, Split
from gardenpath.core.defaults import Progress
from gardenpath.stats.scanpaths.durations import LAGS, Durations, fit_durations

_PAST = "past durations"


def duration_models(
    split: Split, *, lagged: bool, progress: Progress | None
) -> dict[str, pd.DataFrame]:
    rows, logs, trained = split.paths.fixations, split.values[DURATION], split.trained
    # Without onsets, saccades are taken to last no time.
    onsets = rows["onset"].fillna(rows["duration"].cumsum() - rows["duration"]).to_numpy() / 1000
    data = Durations(logs, onsets, rows.groupby("scanpath").cumcount().to_numpy(), split.reader)
    sets = {f"+ {name}": [name] for name in split.flagged}
    sets |= {"+ all marks": split.flagged} if split.flagged[1:] else {}
    plan = {_PAST: ("reader", None), **split.ladder(_PAST, sets)}
    fits = {"reader": fit_durations(data, [], [], trained, lagged=lagged)}
    past, found = logs - fits["reader"].intercepts[split.reader], []
    kinds = [f"lag {lag + 1}" for lag in range(LAGS)] if lagged else ["spillover"]
    for done, (name, (_, marks)) in enumerate(plan.items()):
        if progress:
            progress("Fitting durations", done, len(plan))
        current = (features := split.features(marks)).scaled(split.values)
        spilling = [past, *(row - row[trained].mean() for row in current)]
        fits[name] = fit = fit_durations(data, current, spilling, trained, lagged=lagged)
        terms = [DURATION, *features.terms[1:]]
        labels = [("current", term) for term in terms[1:]] + [(k, t) for t in terms for k in kinds]
        found += [(name, *key, "", value) for key, value in zip(labels, fit.weights, strict=True)]
        for term, kernel in zip(terms, fit.kernels, strict=False):
            named = zip(("alpha", "beta", "theta"), kernel, strict=True)
            found += [(name, f"kernel {key}", term, "", value) for key, value in named]
    for name, fit in fits.items():
        found.append((name, "sd", "", "", fit.spread))
        found += [
            (name, "intercept", "", *pair)
            for pair in zip(split.readers, fit.intercepts, strict=True)
        ]
    logliks = {name: fit.logliks for name, fit in fits.items()}
    return {
        "durations": split.compared(logliks, {name: parent for name, (parent, _) in plan.items()}),
        "duration_parameters": pd.DataFrame(found, columns=PARAMETER_COLUMNS),
    }
