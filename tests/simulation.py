"""Simulated listeners: autocorrelated noise, part of it shared, plus any planted effects."""

import nibabel
import numpy as np
import pandas as pd
from nilearn.glm.first_level import compute_regressor
from scipy import ndimage, signal

TR = 2.0
AFFINE = np.array([[4.0, 0, 0, -62], [0, 4, 0, -40], [0, 0, 4, -10], [0, 0, 0, 1]])
SHAPE = (32, 8, 6)


def story(seconds, rng, section=None):
    """Words at about three a second, with pauses, and three unrelated predictors."""
    count = int(seconds * 4)
    offsets = np.cumsum(
        rng.uniform(0.1, 0.4, count) + rng.exponential(1.2, count) * (rng.random(count) < 0.08)
    )
    offsets = offsets[offsets < seconds - 8]
    words = pd.DataFrame(rng.normal(5, 2, (len(offsets), 3)), columns=["a", "b", "c"])
    words = words.assign(word="la", onset=offsets - 0.1, offset=offsets)
    return words if section is None else words.assign(section=section)


def regressor(words, heights, times, hrf="spm"):
    events = np.array([words["offset"], np.zeros(len(words)), heights])
    values = compute_regressor(events, hrf, times, oversampling=200)[0][:, 0]
    return (values - values.mean()) / values.std()


def effect(words, term, times):
    return regressor(words, words[term] - words[term].mean(), times)


def noise(rng, *shape):
    """Unit-variance series along the first axis."""
    return signal.lfilter([0.75**0.5], [1, -0.5], rng.normal(size=shape), axis=0)


def region_table(parts, subjects, regions, rng, planted=()):
    """``parts`` maps sections to words and scans; ``planted`` lists (region, term, size)."""
    tables = []
    for section, (words, scans) in parts.items():
        times = TR * np.arange(scans)
        shared = 0.3 * noise(rng, scans, len(regions))
        for region, term, size in planted:
            shared[:, regions.index(region)] += size * effect(words, term, times)
        for subject in subjects:
            series = 100 + shared + 0.95 * noise(rng, scans, len(regions)) + times[:, None] / 300
            keys = pd.DataFrame({"subject": subject, "run": section, "time": times})
            tables.append(keys.join(pd.DataFrame(series, columns=regions)))
    return pd.concat(tables, ignore_index=True)


def smooth_noise(rng, scans, shape=SHAPE):
    values = ndimage.gaussian_filter(noise(rng, scans, *shape), (0, 0.8, 0.8, 0.8), mode="wrap")
    return np.moveaxis(values / values.std(), 0, -1)


def save_run(path, values, tr=TR, affine=AFFINE):
    image = nibabel.Nifti1Image(np.float32(values), affine)
    image.header.set_zooms((*image.header.get_zooms()[:3], tr))
    image.header.set_xyzt_units("mm", "sec")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.to_filename(path)
    return path
