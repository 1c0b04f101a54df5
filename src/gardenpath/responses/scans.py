"""Runs of fMRI scans, wherever they came from."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gardenpath.core.volume import Volume

SUBJECT_NAMES = ("subject", "participant", "subj", "subject_id", "participant_id")
SECTION_NAMES = ("section", "stimulus_id", "stimulus")


@dataclass(frozen=True, eq=False)
class Run:
    """One participant's unbroken stretch of scanning.

    Attributes
    ----------
    section : the part of the story that was heard, if the source says
    times : (n_scans,) seconds on that section's clock
    series : (n_scans, n_regions), or None while the scans are still in the image at ``path``
    confounds : a row a scan
    """

    subject: str
    name: str
    section: str | None
    times: np.ndarray
    series: np.ndarray | None = None
    path: Path | None = None
    confounds: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __str__(self) -> str:
        return str(self.path) if self.path else f"participant {self.subject!r}, run {self.name!r}"


@dataclass(frozen=True, eq=False)
class Regions:
    """What each series is.

    Attributes
    ----------
    table : ``region`` and ``hemisphere`` (``L``, ``R`` or empty), a row for each
    image : each voxel's row in the table, from 1, if an atlas is known
    """

    table: pd.DataFrame
    image: Volume | None = None
