"""Time the fMRI analyses on simulated scans of the published sizes.

python benchmarks/fmri.py [paper] [corpus] [reference] [voxels]
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from nilearn.glm.first_level import run_glm
from scipy import signal

import gardenpath as gp
from gardenpath.stats import hierarchical, hrf
from gardenpath.stats.convergence import summarise

SECTIONS = [282, 298, 340, 303, 265, 343, 325, 292, 368]
BRMS_EFFECTIVE_DRAWS_A_SECOND = 0.5
rng = np.random.default_rng(0)


def story(sections, predictors):
    parts = []
    for number, scans in enumerate(sections, 1):
        offsets = np.sort(rng.uniform(0, 2 * scans - 8, int(5.5 * scans)))
        values = rng.normal(size=(len(offsets), predictors)) + rng.normal(size=(len(offsets), 1))
        parts.append(pd.DataFrame(values).add_prefix("x").assign(section=number, offset=offsets))
    return pd.concat(parts, ignore_index=True)


def regions(label, sections, people, names, missing, protocol):
    words, tables = story(sections, 8), []
    slopes = rng.normal(0, 0.03, (8, len(names)))
    for number, scans in enumerate(sections, 1):
        own, times = words[words["section"] == number], 2.0 * np.arange(scans)
        x = hrf.kernel(times, own["offset"].to_numpy(), "spm") @ own.filter(like="x").to_numpy()
        for person in range(people):
            noise = signal.lfilter([1], [1, -0.4], rng.normal(size=(scans, len(names))), axis=0)
            series = noise + x / x.std(0) @ slopes
            series[:, np.random.default_rng(person).random(len(names)) < missing] = np.nan
            keys = pd.DataFrame({"subject": f"s{person}", "run": number, "time": times})
            tables.append(keys.join(pd.DataFrame(series, columns=names)))
    bold, start = pd.concat(tables, ignore_index=True), time.perf_counter()
    result = gp.fmri(
        words, bold, add=[f"x{n}" for n in range(8)], contrast=["x0,x1"], protocol=protocol
    )
    worst = result["diagnostics"].agg({"rhat": "max", "ess": "min"})
    print(
        f"{label}: {time.perf_counter() - start:.1f} s; R-hat {worst.rhat:.4f}; "
        f"ESS {worst.ess:.0f}",
        flush=True,
    )


def paper():
    names = [f"L_{n}" for n in range(180)]
    regions("20 × 180 regions × 400 + 400 scans × 9 terms", SECTIONS[:3], 20, names, 0, "published")


def corpus():
    names = [f"{side}_{n}" for side in "LR" for n in range(180)]
    regions("49 × 360 regions × 2,816 scans, 2% missing", SECTIONS, 49, names, 0.02, "default")


def reference():
    table = pd.read_csv(Path(os.environ["GARDENPATH_DATA"], "reference_fits/brms_data.csv.gz"))
    table = table.sort_values(["subject", "roi"], kind="stable").assign(one=1.0)
    start = time.perf_counter()
    x = (
        table[["one", "wordrate", "freq", "surprisal", "bottom_up"]]
        .to_numpy()
        .reshape(10, 6, 180, 5)
    )
    y = table["bold"].to_numpy().reshape(10, 6, 180, 1)
    data = hierarchical.CrossProducts(x.mT @ x, (x.mT @ y)[..., 0], (y**2).sum((2, 3)))
    posterior = hierarchical.sample(data, rng)
    seconds = time.perf_counter() - start
    parts = [part.reshape(4, 1000, -1) for part in vars(posterior).values()]
    draws = np.concatenate(parts, axis=2)
    rate = summarise(draws[..., draws.std((0, 1)) > 0])["ess"].min() / seconds
    print(
        f"brms reference: {seconds:.2f} s; {rate:.0f} effective draws/s; "
        f"{rate / BRMS_EFFECTIVE_DRAWS_A_SECOND:.0f}x brms",
        flush=True,
    )


def nilearn_gains(paths, mask, design):
    """Leave one run out with nilearn's OLS: one fit for each run and model, slopes averaged."""
    from nilearn.masking import apply_mask
    from nilearn.signal import clean

    runs = []
    for path, (_, rows) in zip(paths, design.groupby("section"), strict=True):
        options = {"t_r": 2, "filter": "cosine", "high_pass": 1 / 128, "detrend": False}
        runs.append((clean(apply_mask(path, mask), standardize="zscore_sample", **options), rows))
    for terms in [["wordrate"]] + [["wordrate", f"x{n}"] for n in range(5)]:
        fits = [
            run_glm(y, rows[terms].to_numpy(), noise_model="ols")[1][0.0].theta for y, rows in runs
        ]
        for own, (y, rows) in zip(fits, runs, strict=True):
            slopes = (np.sum(fits, axis=0) - own) / (len(fits) - 1)
            np.square(y - (rows[terms].to_numpy() @ slopes).astype(y.dtype)).sum(0)


def voxels():
    inside = np.zeros((64, 64, 56), np.uint8)
    inside.flat[:200_000] = 1
    affine, options = np.diag([3.0, 3, 3, 1]), "--voxelwise --tr 2 --add x0,x1,x2,x3,x4"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        gp.write_table(story(SECTIONS, 5), "words.tsv")
        for run, scans in enumerate(SECTIONS, 1):
            values = rng.integers(900, 1100, (scans, 56, 64, 64), np.int16).T * inside[..., None]
            nibabel.Nifti1Image(values, affine).to_filename(f"sub-1_run-{run}_bold.nii")
        paths = sorted(Path().glob("sub-1*"))
        for people in (1, 4):
            for path in paths if people > 1 else ():
                for person in range(2, people + 1):
                    Path(path.name.replace("sub-1", f"sub-{person}")).symlink_to(path)
            start = time.perf_counter()
            command = f"{sys.executable} -m gardenpath fmri words.tsv . {options} -o out"
            process = subprocess.Popen(
                command.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds = time.perf_counter() - start
            print(
                f"voxels, whole command, {people} people: {seconds:.1f} s, "
                f"{usage.ru_maxrss / 2**20:.1f} GB",
                flush=True,
            )
        stamps = []
        gp.fmri(
            *("words.tsv", "."),
            add="x0,x1,x2,x3,x4",
            voxelwise=True,
            participant_maps="maps",
            tr=2,
            progress=lambda *_: stamps.append(time.perf_counter()),
        )
        start = time.perf_counter()
        nilearn_gains(paths, nibabel.Nifti1Image(inside, affine), gp.read_table("out/design.tsv"))
        theirs, ours = time.perf_counter() - start, (stamps[4] - stamps[0]) / 4
        print(
            f"a participant's gain maps: {ours:.1f} s; nilearn {theirs:.0f} s; {theirs / ours:.1f}x"
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for job in (paper, corpus, reference, voxels):
        if job.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            job()
