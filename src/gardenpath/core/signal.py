"""Measurements from people."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Signal:
    """Measured values, with a table that says what each row is.

    Attributes
    ----------
    values : (n_observations, n_channels), NaN where a measurement is missing or unusable
    rows : participant, stimulus, word and any other columns of each observation
    channels : the reading measures, electrodes or ratings
    units : one for each channel; ``"ms"`` marks a reading time
    unusable : for each channel, why each value was set aside (empty for usable ones)
    times : the columns of ``rows`` that were read as times
    """

    values: np.ndarray
    rows: pd.DataFrame
    channels: tuple[str, ...]
    units: tuple[str, ...]
    unusable: dict[str, np.ndarray] = field(default_factory=dict)
    times: tuple[str, ...] = ()
