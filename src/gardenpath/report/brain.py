"""Brain images drawn on the cortical surface and in a glass brain."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gardenpath.core.volume import Volume
from gardenpath.report.drawing import PAGE_WIDTH, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_ACROSS = 300
_POINTS_ALONG_AN_EDGE = 8
_VIEWS = [
    ("left", -1, "left"),
    ("left", 1, "left, medial"),
    ("right", -1, "right, medial"),
    ("right", 1, "right"),
]


@dataclass(frozen=True, eq=False)
class _View:
    """For each pixel, the place in the cortex that it shows (in millimetres) and its grey."""

    places: np.ndarray
    grey: np.ndarray
    is_brain: np.ndarray


@cache
def _view(hemisphere: str, side: int) -> _View:
    """Project the inflated fsaverage5 surface, seen from one side, once for all maps."""
    from nilearn import datasets, surface

    meshes = datasets.fetch_surf_fsaverage("fsaverage5")
    inflated, pial, white = (
        surface.load_surf_mesh(meshes[f"{kind}_{hemisphere}"]) for kind in ("infl", "pial", "white")
    )
    corners = inflated.coordinates[inflated.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = side * normals[:, 0] / np.linalg.norm(normals, axis=1)
    faces = inflated.faces[facing > 0]
    steps = range(_POINTS_ALONG_AN_EDGE + 1)
    weights = (
        np.array([(a, b, steps[-1] - a - b) for a in steps for b in steps[: len(steps) - a]])
        / steps[-1]
    )

    def spread(values: np.ndarray) -> np.ndarray:
        return (weights @ values[faces]).reshape(-1, values.shape[1])

    points = spread(inflated.coordinates)
    flat = np.column_stack([-points[:, 2], side * points[:, 1]])
    pixels = ((flat - flat.min(0)) * _PIXELS_ACROSS / np.ptp(flat[:, 1])).astype(int)
    shown = np.full(pixels.max(0) + 1, -1)
    nearest_last = np.argsort(side * points[:, 0])
    shown[tuple(pixels[nearest_last].T)] = nearest_last
    in_sulcus = spread(surface.load_surf_data(meshes[f"sulc_{hemisphere}"])[:, None])[:, 0] > 0
    grey = (0.93 - 0.12 * in_sulcus) * (0.7 + 0.3 * np.repeat(facing[facing > 0], len(weights)))
    places = spread((pial.coordinates + white.coordinates) / 2)
    return _View(places[shown], grey[shown], shown >= 0)


def _sample(volume: Volume, places: np.ndarray) -> np.ndarray:
    """Take each place's voxel or, where that is empty, one up to 3 mm away."""
    values = np.nan_to_num(volume.at(places))
    for offset in np.concatenate(
        [sign * step * np.eye(3) for step in (1.5, 3) for sign in (1, -1)]
    ):
        empty = np.flatnonzero(values == 0)
        values[empty] = np.nan_to_num(volume.at(places[empty] + offset))
    return values


@svg
def brain_map(values: Volume, reliable: Volume, label: str) -> Figure:
    """Draw reliable values in full colour, and on the surface the rest faintly too."""
    from matplotlib import cm, colors
    from matplotlib.figure import Figure

    top = float(np.nanmax(np.abs(values.data), initial=1e-9))
    scale = cm.ScalarMappable(colors.Normalize(-top, top), "RdBu_r")
    figure = Figure(figsize=(PAGE_WIDTH, 3.7))
    for number, (hemisphere, side, title) in enumerate(_VIEWS):
        view, axes = _view(hemisphere, side), figure.add_axes((0.25 * number, 0.54, 0.245, 0.4))
        places = view.places[view.is_brain]
        own = _sample(values, places)
        strength = np.where(
            own == 0, 0, np.where(np.nan_to_num(_sample(reliable, places)) == own, 1, 0.25)
        )[:, None]
        picture = np.ones((*view.is_brain.shape, 3))
        colour = strength * scale.to_rgba(own)[:, :3] + 1 - strength
        picture[view.is_brain] = colour * view.grey[view.is_brain, None]
        axes.imshow(picture, interpolation="none")
        axes.set_title(title, size=8, pad=1)
        axes.set_axis_off()
    _glass(figure, reliable, top)
    figure.colorbar(scale, cax=figure.add_axes((0.86, 0.07, 0.015, 0.4)), label=label)
    return figure


def _glass(figure: Any, volume: Volume, top: float) -> None:
    from nilearn import plotting

    shown = (
        Volume(np.nan_to_num(volume.data), volume.affine).as_nifti()
        if np.nan_to_num(volume.data).any()
        else None
    )
    axes = figure.add_axes((0.02, 0, 0.8, 0.52))
    options = {"vmin": -top, "vmax": top, "cmap": "RdBu_r", "plot_abs": False, "threshold": 1e-12}
    plotting.plot_glass_brain(
        shown,
        display_mode="lyrz",
        figure=figure,
        axes=axes,
        colorbar=False,
        resampling_interpolation="nearest",
        **options,
    )
    for part in figure.axes[-4:]:
        part.set_rasterization_zorder(1e6)
