"""Data sets of story listening in the scanner, and the Glasser atlas."""

import re

import numpy as np
import pandas as pd

from gardenpath.core.columns import numbers
from gardenpath.core.tables import read_table
from gardenpath.core.volume import Volume
from gardenpath.datasets.dataset import Dataset

_ALICE_REGIONS = ["LATL", "RATL", "LPTL", "LIPL", "LPreM", "LIFG"]
_MOTION = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
_ALICE_DROPPED_SCANS, _ALICE_TR, _PIEMAN_TR = 10, 2.0, 1.5
_ALICE_SUMMED = {
    "CFG Surprisal": "cfg_surprisal",
    "CFG BU nodeCount": "cfg_bottom_up",
    "CFG TD nodeCount": "cfg_top_down",
    "MG BU nodeCount": "mg_bottom_up",
    "MG TD nodeCount": "mg_top_down",
}
_PIEMAN_REGIONS = [f"shen{n:03}" for n in range(1, 269)]
_PIEMAN_REGIONS += [f"pauli{n:02}" for n in range(1, 17)] + [f"aan{n}" for n in range(1, 10)]


def _alice_words(data: Dataset) -> pd.DataFrame:
    """Join each untimed clitic to its host, summing the predictors that count things."""
    tokens = read_table(data.file("original/annotations.tsv"))
    is_host = tokens["Word Onset"].notna()
    text = tokens["Words"].replace("TRUE", "true").str.replace("’", "'")
    text = text.where(is_host | text.str.contains("'"), "'" + text).replace(
        {"'nt": "n't", "'are": "'re"}
    )
    hosts, groups = tokens[is_host].reset_index(drop=True), (is_host.cumsum() - 1).to_numpy()
    words = pd.DataFrame({"word": text.groupby(groups).sum(), "onset": hosts["Word Onset"]})
    # One word ends before it begins.
    words["offset"] = hosts["Word Offset"].where(
        hosts["Word Offset"] >= words["onset"], words["onset"].shift(-1)
    )
    summed = pd.DataFrame({name: numbers(tokens, column) for column, name in _ALICE_SUMMED.items()})
    return words.assign(log_freq=hosts["LogFreq"]).join(summed.groupby(groups).sum(min_count=1))


def _alice_series(data: Dataset, kind: str, names: list[str], skipped: int = 0) -> pd.DataFrame:
    tables = []
    for name in (name for name in data.files if kind in name):
        values = np.loadtxt(data.file(name), ndmin=2)[skipped:]
        times = (_ALICE_DROPPED_SCANS + np.arange(len(values))) * _ALICE_TR
        keys = pd.DataFrame({"subject": re.findall(r"/(s\d+)-", name)[0], "time": times})
        tables.append(keys.join(pd.DataFrame(values, columns=names)))
    return pd.concat(tables, ignore_index=True)


def _alice_confounds(data: Dataset) -> pd.DataFrame:
    motion = _alice_series(data, "-rp_", _MOTION, _ALICE_DROPPED_SCANS)
    return motion.merge(_alice_series(data, "-sndpwr", ["sound_power"]), validate="1:1")


def _pieman_words(data: Dataset) -> pd.DataFrame:
    """Three words have no times, and get the gap between their neighbours."""
    # Its apostrophes are three bytes that belong to no encoding.
    text = data.file("original/align.csv").read_bytes().replace(b"\x89\xdb\xaa", b"'").decode()
    rows = pd.DataFrame(
        [line.split(",") for line in text.split()], columns=["word", "label", "onset", "offset"]
    )
    onsets, offsets = (pd.Series(numbers(rows, name)) for name in ("onset", "offset"))
    return rows[["word"]].assign(
        onset=onsets.fillna(offsets.shift()), offset=offsets.fillna(onsets.shift(-1))
    )


def _pieman_bold(data: Dataset) -> pd.DataFrame:
    names = [name for name in data.files if name.startswith("sub-")]
    if stacked := data.local("bold.npy"):
        series = np.load(stacked, allow_pickle=False)
    else:
        series = np.array(
            [np.load(data.file(name), allow_pickle=False) for name in names], np.float32
        )
    subjects, times = (
        [name.removesuffix(".npy") for name in names],
        np.arange(series.shape[1]) * _PIEMAN_TR,
    )
    index = pd.MultiIndex.from_product([subjects, times], names=["subject", "time"])
    return pd.DataFrame(series.reshape(len(index), -1), index, _PIEMAN_REGIONS).reset_index()


def _pieman_regions(data: Dataset) -> pd.DataFrame:
    """The subcortical nuclei are not in the atlas image."""
    values = pd.Series(range(1, 269), dtype="Int64")
    return pd.DataFrame({"region": pd.Series(_PIEMAN_REGIONS), "atlas_value": values})


def _glasser_regions(data: Dataset) -> pd.DataFrame:
    """This volume numbers the left areas from 1 and the right from 201."""
    areas = data.file("glasser360NodeNames.txt").read_text().split()[:180]
    rows = [
        (f"{side}_{area.removeprefix('Right_')}", side, first + number)
        for side, first in (("L", 1), ("R", 201))
        for number, area in enumerate(areas)
    ]
    return pd.DataFrame(rows, columns=["region", "hemisphere", "atlas_value"])


ALICE = Dataset(
    name="alice",
    summary="fMRI of 27 people hearing a chapter of Alice in Wonderland, in six language regions",
    citation="Brennan, Stabler, Van Wagenen, Luh & Hale (2016); Bhattasali et al. (2020)",
    licence="CC BY 4.0 (series), CC0 (words)",
    folder="brain/alice_fmri",
    parts={
        "words": _alice_words,
        "bold": lambda data: _alice_series(data, "/6mm/", _ALICE_REGIONS),
        "confounds": _alice_confounds,
    },
)
PIEMAN = Dataset(
    name="pieman",
    summary="fMRI of 48 people hearing the story Pie Man, in 293 parcels",
    citation="Nastase et al. (2019); Schmälzle, Wilcox & Jahn (2022)",
    licence="CC0 (scans); none stated (parcels); non-commercial research (story)",
    folder="brain/pieman_fmri",
    parts={
        "words": _pieman_words,
        "bold": _pieman_bold,
        "regions": _pieman_regions,
        "atlas": lambda data: Volume.read(data.file("shen_2mm_268_parcellation.nii")),
    },
)
GLASSER = Dataset(
    name="glasser",
    summary="The 360 cortical areas of HCP-MMP1, as a 1 mm volume in MNI space",
    citation="Glasser et al. (2016)",
    licence="none stated for this projection",
    folder="brain/glasser_atlas",
    parts={
        "regions": _glasser_regions,
        "atlas": lambda data: Volume.read(data.file("HCP-MMP_1mm.nii.gz")),
    },
)
