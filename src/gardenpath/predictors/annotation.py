"""From stimuli and predictors to a word table."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.core import defaults
from gardenpath.core.defaults import PER_NAT
from gardenpath.core.errors import InputError, choices, log
from gardenpath.core.stimulus import Stimuli, Stimulus
from gardenpath.core.version import __version__
from gardenpath.parsers.store import segmenter
from gardenpath.predictors import registry
from gardenpath.predictors.base import INFORMATION, Predictor
from gardenpath.predictors.batch import Batch, Reading
from gardenpath.predictors.computing import compute
from gardenpath.predictors.context_tokens import ContextTokens
from gardenpath.predictors.model_measure import ModelMeasure
from gardenpath.stimuli.reader import from_strings, read_stimuli
from gardenpath.stimuli.text import Segmenter, one_row_a_word

_SENTENCES = "sentence_index"

type Chosen = Predictor | str | Sequence[Predictor | str]


@choices(unit=PER_NAT)
def annotate(
    stimuli: Stimuli | Stimulus | Sequence[Stimulus] | str | Sequence[str] | Path | pd.DataFrame,
    predictors: Chosen,
    *,
    model: str = defaults.MODEL,
    language: str = "en",
    unit: str = "bits",
    device: str | None = None,
    seed: int = 0,
    cache: bool = True,
    scheduler: str | None = None,
    progress: defaults.Progress | None = None,
) -> pd.DataFrame:
    """Compute predictors for every word.

    Parameters
    ----------
    stimuli : from `read_stimuli`; or a text, several texts, a ``Path`` or a word table
    predictors : objects, or names with options such as ``"surprisal:boundary=raw"``
    model, language : for the predictors that do not set their own
    unit : ``"bits"`` or ``"nats"``
    device : ``"cpu"``, ``"cuda"``, …; by default a GPU if there is one
    seed : for the predictors that sample
    cache : reuse and keep model values on disk
    scheduler : the address of a Dask scheduler, whose workers then run the models

    Returns
    -------
    The input's rows and columns, then ``stimulus_id``, ``word_index``, ``word``,
    ``sentence_index`` and the predictors. ``attrs["provenance"]`` describes each predictor.
    """
    stimuli = as_stimuli(stimuli, segmenter(language))
    chosen = _chosen(predictors, model=str(model), language=language, seed=seed)
    _check_names(chosen, stimuli.rows)
    chosen += _context_records(chosen, stimuli.rows)
    _warn_of_english_model(chosen, language)

    batch = Batch(stimuli, model=str(model), device=device, cache=cache, progress=progress)
    computed = compute(chosen, batch, scheduler)
    for warning in dict.fromkeys(
        one.attrs["warning"] for one in computed if "warning" in one.attrs
    ):
        log.warning(warning)
    table = stimuli.rows.copy()
    provenance = dict(table.attrs.get("provenance", {}))
    if _SENTENCES not in table and batch.knows_sentences:
        table[_SENTENCES] = batch.sentences[stimuli.word_of_row]
    has_word = (batch.words["word"] != "").to_numpy()
    added = {}
    for predictor, values in zip(chosen, computed, strict=True):
        facts, values = dict(values.attrs), pd.DataFrame(values)
        for column, own_unit in predictor.columns().items():
            numbers = values[column] * PER_NAT[unit] if own_unit == INFORMATION else values[column]
            name = predictor.column_name(column)
            added[name] = numbers.where(has_word | (not predictor.needs_spelling)).array[
                stimuli.word_of_row
            ]
            provenance[name] = (
                _record(predictor, unit if own_unit == INFORMATION else own_unit) | facts
            )
            facts.pop(defaults.KEPT, None)
    table = pd.concat([table, pd.DataFrame(added, index=table.index)], axis=1)
    table.attrs = {"provenance": provenance}
    return table


def _chosen(predictors: Chosen, **defaults: Any) -> list[Predictor]:
    given = [predictors] if isinstance(predictors, str | Predictor) else predictors
    parsed = [registry.parse(one) if isinstance(one, str) else one for one in given]
    return [one.with_defaults(**defaults) for one in parsed]


def fingerprints(predictors: Chosen, *, model: str, language: str, seed: int) -> list[Any]:
    """Return the predictors' settings, and the revisions of their models."""
    batch = Batch(from_strings(["A word."]), model=model, device=None, cache=False, progress=None)
    return [
        [one.name, one.rename, one.recorded_settings(), inputs and inputs[0]]
        for one in _chosen(predictors, model=model, language=language, seed=seed)
        for inputs in [batch.inputs_of(one)]
    ]


def as_stimuli(given: Any, segment: Segmenter | None) -> Stimuli:
    if isinstance(given, Stimuli):
        return given
    if isinstance(given, Path | pd.DataFrame):
        return read_stimuli(given, segment=segment)
    items: list[Any] = [given] if isinstance(given, str | Stimulus) else list(given)
    if all(isinstance(item, str) for item in items):
        if len(items) == 1 and len(items[0]) < 255 and "." in items[0] and Path(items[0]).is_file():
            raise InputError(f"{items[0]!r} names a file. Read it with read_stimuli first.")
        return from_strings(items, segment)
    if not all(isinstance(item, Stimulus) for item in items):
        return read_stimuli(items, segment=segment)
    if len({item.id for item in items}) < len(items):
        raise InputError("Two stimuli have the same id.")
    return one_row_a_word(items)


def _check_names(predictors: list[Predictor], rows: pd.DataFrame) -> None:
    taken = {*rows.columns, _SENTENCES}
    for predictor in predictors:
        for name in map(predictor.column_name, predictor.columns()):
            if name in taken:
                raise InputError(
                    f"There is already a column {name!r}. Give the new one another name, "
                    f"as in -p {predictor.name}:as={name}_2."
                )
            taken.add(name)


def _context_records(predictors: list[Predictor], rows: pd.DataFrame) -> list[Predictor]:
    """Add a column of context lengths for each way in which a model reads the texts."""
    taken = {*rows.columns, *(one.column_name(one.name) for one in predictors)}
    seen: set[Reading] = {one.reading for one in predictors if isinstance(one, ContextTokens)}
    records: list[Predictor] = []
    for predictor in predictors:
        if isinstance(predictor, ModelMeasure) and predictor.reading not in seen:
            seen.add(predictor.reading)
            names = ("context_tokens", f"{predictor.column_name(predictor.name)}_context_tokens")
            if name := next((name for name in names if name not in taken), None):
                taken.add(name)
                records.append(replace(ContextTokens(**asdict(predictor.reading)), rename=name))
    return records


def _warn_of_english_model(predictors: list[Predictor], language: str) -> None:
    models = {one.model for one in predictors if isinstance(one, ModelMeasure)}
    if defaults.MODEL in models and not language.lower().startswith("en"):
        log.warning("%s was trained on English. Choose a --model for %r.", defaults.MODEL, language)


def _record(predictor: Predictor, unit: str) -> dict[str, Any]:
    return {
        "predictor": predictor.name,
        "meaning": registry.summary(type(predictor)),
        "unit": unit,
        "settings": predictor.recorded_settings(),
        "citations": list(predictor.citations),
        "version": predictor.version,
        "gardenpath": __version__,
    }
