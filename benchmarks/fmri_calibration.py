"""How often the default fMRI tests pass what they should not, on real scans.

    python benchmarks/fmri_calibration.py [REPEATS]

Each repeat draws new word values and runs the analysis's own tests. The Bayesian fit, which
they do not use, is skipped.
"""

import logging
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import signal

import gardenpath as gp
from gardenpath.analyses.fmri import sources
from gardenpath.analyses.fmri.calibrated import calibrated_effects, rotation_margin
from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.listeners import Listeners
from gardenpath.analyses.fmri.regions import ROTATIONS
from gardenpath.analyses.fmri.sections import assign_sections
from gardenpath.analyses.fmri.story import Story
from gardenpath.analyses.fmri.timeline import Timeline

CASES = ["shuffled", "autocorrelated", "correlated", "contrast", "families"]
CASES += ["contrast, neither helps", "families, neither helps"]
PLANTED = 0.2
BATCH = 25  # predictors for which the scans are cleaned at once; each is tested by itself


def load(name):
    words = gp.annotate(gp.load_data(name), "frequency")
    runs, _ = sources.read_runs(gp.load_data(name, "bold"), tr=None, start=0, select=None)
    return words, assign_sections(runs, Story(words, []), None)


def draw(case, real, rng):
    """Return a useless ``x``; for a contrast, ``x`` and ``y`` are equally close to ``real``."""
    fresh = rng.normal(size=(2, len(real)))
    if case == "shuffled":
        return {"x": rng.permutation(real)}
    if case == "autocorrelated":
        return {"x": signal.lfilter([1], [1, -rng.choice([0.5, 0.9, 0.98])], fresh[0])}
    if case.endswith("neither helps"):
        real = rng.permutation(real)
    x, y = 0.8 * real + 0.6 * fresh
    if case.startswith("families"):
        return {
            "x": x,
            "y": y,
            "useless": rng.permutation(real),
            "also_useless": rng.permutation(real),
        }
    return {"x": x} if case == "correlated" else {"x": x, "y": y}


def error_rates(name, case, repeats):
    """Return the shares at p < .01, outside the 99% interval, and with any family-wise hit.

    Last comes the share of contrasts that pass at .05 when pooled over all regions.
    """
    (words, runs), rng, found = load(name), np.random.default_rng(0), []
    real = ((words["frequency"] - words["frequency"].mean()) / words["frequency"].std()).to_numpy()
    words = words[["onset", "offset"]].assign(real=real)
    if case in ("correlated", "contrast", "families"):
        # On top of its own effect, so that there is certainly something to steal.
        line = Timeline(Story(words, []), runs, ["real"], shape="spm", high_pass=128)
        runs = [
            replace(r, series=r.series + PLANTED * r.series.std(0) * line.regressors[line.rows[r]])
            for r in runs
        ]
    for _ in range(0, repeats, BATCH):
        drawn = [{f"{k}{n}": v for k, v in draw(case, real, rng).items()} for n in range(BATCH)]
        values = {name: column for one in drawn for name, column in one.items()}
        story = Story(words.join(pd.DataFrame(values)), [])
        line = Timeline(story, runs, ["wordrate", "real", *values], shape="spm", high_pass=128)
        group = Group(line, rotations=ROTATIONS)
        listeners = Listeners({run: run.series for run in runs}, line, group)
        for first, *second in drawn:
            overall = np.nan
            if second:
                verdict = group.contrast([first], second, ["wordrate"], [listeners.sums])
                p, p_fwe, outside = verdict.p, verdict.p_fwe, np.abs(verdict.z) > rotation_margin()
                pooled = group.contrast(
                    [first], second, ["wordrate"], [listeners.sums], pooled=True
                )
                overall = pooled.p[0] < 0.05
            else:
                effects = calibrated_effects(listeners, group, ["wordrate", "real", first], [first])
                p, p_fwe, outside = (
                    effects["p"],
                    effects["p_fwe"],
                    effects["low"] * effects["high"] > 0,
                )
            found.append([np.mean(p < 0.01), np.mean(outside), np.any(p_fwe < 0.05), overall])
    return np.mean(found, axis=0)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("data, case: p < .01, outside the 99% interval, any family-wise hit, pooled")
    for name in sys.argv[2:] or ("alice", "pieman"):
        for case in CASES:
            rates = error_rates(name, case, int(sys.argv[1]) if sys.argv[1:] else 2000)
            print(f"{name}, {case}: " + ", ".join(f"{rate:.1%}" for rate in rates), flush=True)
