"""Mixed models beside lme4, on the same rows: agreement and time. Needs Rscript with lme4.

GARDENPATH_DATA=… python benchmarks/mixed.py
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import seconds

import gardenpath as gp
from gardenpath.stats.expressions import Evaluator
from gardenpath.stats.mixed.formula import random_effects
from gardenpath.stats.mixed.linear import LinearModel
from gardenpath.stats.mixed.logistic import LogisticModel
from gardenpath.stats.regression import Basis

DATA = Path(os.environ["GARDENPATH_DATA"])
# It is timed at its fastest settings, and compared at its most exact.
LME4 = """
suppressMessages(library(lme4)); d <- read.csv("{path}"); f <- {formula}
if ({binary}) {{
  quick <- function(o) glmer(f, d, binomial, glmerControl(o, calc.derivs = FALSE))
  m <- glmer(f, d, binomial, glmerControl("bobyqa", tolPwrss = 1e-13))
}} else {{
  quick <- function(o) lmer(f, d, FALSE, lmerControl(o, calc.derivs = FALSE))
  m <- quick("bobyqa")
}}
time <- function(o) min(replicate({repeats}, system.time(quick(o))[3]))
best <- min(time("nloptwrap"), time("bobyqa"))
cat(format(c(best, logLik(m), coef(summary(m))[, 1:2]), digits = 12))
"""


def fit(table, fixed, random):
    """From a data frame and formulas to one fit, which is what lmer does."""
    rows, y = np.arange(len(table)), table["y"].to_numpy(float)
    factors = [one.factor(rows) for one in random_effects(random, Evaluator(table, "random"))]
    basis = Basis.intercept(len(y)).extended(table[fixed].to_numpy(float))
    return (LogisticModel if np.isin(y, (0, 1)).all() else LinearModel)(basis, y, factors).fit()


def beside_lme4(name, table, fixed, random, repeats):
    ours = fit(table, fixed, random)
    own_time = seconds(lambda: fit(table, fixed, random), repeats)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "rows.csv"))
        formula, binary = f"y ~ {' + '.join(fixed)} + {random}", table["y"].isin((0, 1)).all()
        script = LME4.format(
            path=path, formula=formula, binary=str(binary).upper(), repeats=repeats
        )
        printed = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    time, loglik, *theirs = map(float, printed.split())
    found = np.concatenate([ours.estimates, np.sqrt(ours.covariance.diagonal())])
    print(
        f"{name}, {len(table):,} rows: {own_time:.3f} s, lme4 {time:.3f} s "
        f"({time / own_time:.0f}x); "
        f"log-likelihood {ours.loglik - loglik:+.4f}; estimates and errors within "
        f"{np.abs(found / theirs - 1).max():.3%}",
        flush=True,
    )


def simulated(rng):
    reader, item = np.divmod(np.arange(40 * 24), 24)
    x = (reader + item) % 2 - 0.5
    y = 0.3 * x + rng.normal(size=len(x))
    for group in (reader, item):
        y += rng.normal(0, 0.6, 40)[group] + rng.normal(0, 0.3, 40)[group] * x
    return pd.DataFrame({"reader": reader, "item": item, "x": x, "y": y})


if __name__ == "__main__":
    maximal, small = "(1 + x | reader) + (1 + x | item)", simulated(np.random.default_rng(1))
    beside_lme4("Simulated experiment", small, ["x"], maximal, 5)
    beside_lme4("The same, binary", small.assign(y=1 * (small["y"] > 0)), ["x"], maximal, 2)
    sap = pd.read_csv(DATA / "behaviour/sap_benchmark/spr_npz_agreement.csv.gz")
    sap = sap.query("Type == 'NPZ' and ROI == 1").rename(columns={"participant": "reader"})
    sap = sap.assign(x=(sap["AMBIG"] == "Amb") - 0.5, y=np.log(sap["RT"]))
    beside_lme4("NP/Z garden paths", sap[["reader", "item", "x", "y"]], ["x"], maximal, 1)
    ucl = pd.read_csv(DATA / "behaviour/fixations_ucl/eyetracking_by_reader.csv.gz").query(
        "sent_id <= 15"
    )
    ucl = ucl.assign(y=1 * (ucl["RTfirstfix"] == 0), x=ucl["word"].str.len() - 4)
    beside_lme4(
        "UCL skips",
        ucl[["subj", "sent_id", "word_n", "x", "y"]],
        ["x"],
        "(x || subj) + (1 | sent_id:word_n)",
        1,
    )

    times = pd.read_csv(DATA / "behaviour/naturalstories/rts_by_reader.csv.gz")
    times = times.query("100 < RT < 3000 and correct > 4").eval("zone = zone + 1")
    words = pd.read_csv(DATA / "reference_fits/lme4_words.csv")
    rows, random = (
        times.merge(words).eval("y = log(RT)"),
        "(1 + length + frequency | subj) + (1 | token)",
    )
    print(
        "Natural Stories, one fit: "
        f"{seconds(lambda: fit(rows, ['length', 'frequency'], random)):.1f} s"
    )
    options = {
        "baseline": "length",
        "add": "frequency",
        "random": random.replace("token", "item:zone"),
    }
    whole = seconds(lambda: gp.compare(words, gp.read_responses(times, "log(RT)"), **options))
    print(f"The whole comparison, with two models, their folds and tests: {whole:.1f} s")
