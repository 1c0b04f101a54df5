"""The analyses that a study file can name, and how their keys become calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gardenpath.analyses.comparison import compare
from gardenpath.analyses.conditions import condition_effects
from gardenpath.analyses.contours.analysis import contour
from gardenpath.analyses.eyes.scanpath import scanpath
from gardenpath.analyses.fmri.analysis import fmri
from gardenpath.analyses.locality.analysis import locality

_TEXTS = (str, list)


@dataclass(frozen=True)
class Kind:
    """
    Attributes
    ----------
    keys : those besides the function's keyword options, with their types
    files : the keys that name files, or ``data:SET/PART``
    takes_words : whether it is given the study's word table
    """

    function: Callable[..., Any]
    required: tuple[str, ...] = ()
    keys: dict[str, Any] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    takes_words: bool = True


KINDS = {
    "compare": Kind(
        compare,
        ("responses", "add"),
        {"responses": _TEXTS, "responses_file": (str,)},
        ("responses_file",),
    ),
    "fmri": Kind(
        fmri,
        ("bold",),
        {"bold": _TEXTS},
        ("bold", "audio", "confounds", "atlas", "regions", "sections", "mask"),
    ),
    "conditions": Kind(
        condition_effects,
        ("measures", "condition", "levels", "critical"),
        {"fitted": (str,)},
        ("fitted",),
    ),
    "scanpath": Kind(
        scanpath,
        ("fixations", "boxes"),
        {"fixations": (str,), "boxes": (str,)},
        ("fixations", "boxes"),
    ),
    "contour": Kind(contour, files=("rst",)),
    "locality": Kind(locality, keys={"corpus": (str,)}, files=("corpus",), takes_words=False),
}
