"""The means and spreads with which `Ias` standardises its vectors."""

import base64
import hashlib
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from gardenpath.core import files, tables
from gardenpath.core.defaults import KEPT
from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import Sampler
from gardenpath.lm.sites import sites
from gardenpath.lm.texts import Texts, Tokenised

if TYPE_CHECKING:
    from gardenpath.lm.forecasts import Forecasts

NAMED = ("model", "stimuli", "none")
_OWN_TEXTS = 64
_LEAST_OWN_LENGTH = 24
_OWN_STATISTICS: dict[str, np.ndarray] = {}


def digest(source: str) -> str:
    if source in NAMED:
        return source
    content = repr(_kept(source)) if _is_table(source) else files.read_text(source)
    return hashlib.sha256(content.encode()).hexdigest()


def statistics(
    source: str, forecasts: Forecasts, stimuli: Tokenised, *, published: bool
) -> np.ndarray | None:
    """Return what `Forecasts.calibrate` does, for one of ``NAMED`` or a file."""
    if source == "none":
        return None
    if source == "stimuli" and published:
        # The published results are those of running text. In separate sentences, every tenth
        # token is a first token, whose huge states would dominate the statistics.
        return forecasts.calibrate([_run_together(stimuli)])
    if source == "stimuli":
        return forecasts.calibrate([text.tolist() for text in stimuli.by_text()])
    if source == "model":
        # Each share of a long job needs the same.
        if (key := repr([*_identity(forecasts), forecasts.precision])) not in _OWN_STATISTICS:
            _OWN_STATISTICS[key] = forecasts.calibrate(_own_texts(forecasts))
        return _OWN_STATISTICS[key]
    if not _is_table(source):
        lines = [" ".join(line.split()) for line in files.read_text(source).split("\n")]
        return forecasts.calibrate(forecasts.model.vocabulary.encode(list(filter(None, lines))))
    for kept in _kept(source):
        if kept["for"] == _identity(forecasts):
            return (
                np.frombuffer(base64.b64decode(kept["float32"]), "<f4")
                .reshape(kept["shape"])
                .copy()
            )
    raise InputError(f"{source} has no ias columns with this model, these horizons and layers.")


def stored(statistics: np.ndarray, forecasts: Forecasts) -> str:
    numbers = base64.b64encode(statistics.astype("<f4").tobytes()).decode()
    return json.dumps({"for": _identity(forecasts), "shape": statistics.shape, "float32": numbers})


def _run_together(stimuli: Tokenised) -> list[int]:
    texts = stimuli.texts
    before = np.where(texts.space_before | texts.starts_text, "space", "nothing").tolist()
    spelled = stimuli.model.vocabulary.encode_words(texts.words, ["start", *before[1:]])
    return [token for tokens in spelled for token in tokens]


def _identity(forecasts: Forecasts) -> list[Any]:
    grid = [list(forecasts.horizons), list(forecasts.layers), forecasts.in_words]
    return [forecasts.model.source.revision, *grid]


def _is_table(source: str) -> bool:
    return files.extension(source) in tables.TABLE_EXTENSIONS


def _kept(source: str) -> list[dict[str, Any]]:
    records = tables.read_table(source).attrs["provenance"].values()
    return [json.loads(one[KEPT]) for one in records if one["predictor"] == "ias" and KEPT in one]


def _own_texts(forecasts: Forecasts) -> list[list[int]]:
    """The model's own writing is the same for every study, and in the model's languages."""
    length = max(_LEAST_OWN_LENGTH, max(forecasts.horizons) * (3 if forecasts.in_words else 2))
    model = forecasts.model
    words = ["a"] * (1 + (model.vocabulary.start is None))
    texts = Texts(words, np.ones(len(words), bool), np.arange(len(words)) == 0)
    # Rounding would change some draws, and so all the statistics, from one processor to another.
    opening = Tokenised(model, texts, precision="float32")
    [site] = sites(opening, [len(words) - 1], Sampler(samples=_OWN_TEXTS, length=length))
    return site.before[0].alternatives.sequences
