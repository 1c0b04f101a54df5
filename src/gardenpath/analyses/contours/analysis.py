"""Every analysis of one column of a word table, taken as a contour."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gardenpath.analyses.contours import density, rate, structure
from gardenpath.analyses.contours.constructions import constructions, facilitating_effects
from gardenpath.analyses.contours.regressions import MOST_ORDERS, Regressions, sinusoids
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import columns, tables
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, log
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.result import Result
from gardenpath.core.version import __version__
from gardenpath.grammar.discourse import DiscourseTree, from_records, read_discourse
from gardenpath.stats.expressions import Evaluator

_SHOWN_TEXTS, _SHOWN_WORDS = 3, 120
_MOST_SPEAKERS, _MOST_GROUPS, _WIDEST = 20, 100, 100
_PARAGRAPH_NAMES = ("paragraph", "paragraph_index", "paragraph_id")


def contour(
    words: pd.DataFrame | PathLike,
    *,
    column: str = "surprisal",
    isolated: str | None = None,
    unit: ColumnNames = None,
    rst: PathLike | Sequence[PathLike] | pd.DataFrame = (),
    speaker: str | None = None,
    group: str | None = None,
    smooth: int = 1,
    orders: int | None = None,
    power: float = 2.0,
    stimulus_column: ColumnNames = None,
    position_column: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Analyse how a per-word value is spread over texts. See docs/contours.md.

    Parameters
    ----------
    column, isolated : the contour, and the same out of context; columns or expressions
    unit : columns of nested units, such as a dialogue's task steps and moves
    rst : files or folders of discourse trees, named as the texts are
    speaker, group : columns that label each utterance, and each text
    smooth : the regressions explain the mean of this many words
    orders : of the sinusoids; by default up to 20
    power : of the super-linear measure
    """
    if (
        not 1 <= smooth <= _WIDEST
        or not 0 <= (orders or 0) <= 5 * MOST_ORDERS
        or not 0 < power <= 10
    ):
        raise InputError(f"--smooth and --orders are from 1 to {_WIDEST}, and --power up to 10.")
    given = tables.read_numbered(words) if isinstance(words, str | os.PathLike) else words
    table = WordTable(given, stimulus_column=stimulus_column, position_column=position_column)
    evaluate = Evaluator(table.rows, "--column")
    every = _contour_rows(table, evaluate, {"value": column, "isolated": isolated}, speaker)
    if len(known := every[np.isfinite(every["value"])]) < len(every):
        log.info("%d words have no value, and are passed over.", len(every) - len(known))
    if known.empty:
        raise InputError(f"--column {column}: no word has a value.")
    structures = _structures(table, every, split_names(unit), rst)
    sentences = rate.sentence_table(known)
    found = {"uid": density.by_text(known, power)}
    if group:
        labels = pd.Series(_labels(table, group, "--group", _MOST_GROUPS), every["stimulus_id"])
        if (labels.groupby(level=0).nunique() > 1).any():
            raise InputError(f"--group {group} must label whole texts. Use --speaker for parts.")
        found["uid"]["group"] = found["uid"]["stimulus_id"].map(labels.groupby(level=0).first())
        found["groups"] = density.between_groups(found["uid"], seed)
    found["shuffled"] = density.against_shuffles(known, sentences, power, seed)
    found |= {"sentences": sentences.drop(columns="text"), "rate": rate.trends(sentences, seed)}
    if table.keys.word and len(uses := constructions(known)):
        found |= {"constructions": uses, "facilitation": facilitating_effects(uses, seed)}

    scales = {name: level for one in structures.values() for name, level in one.levels.items()}
    scales = {name: level for name, level in scales.items() if not name.startswith("edu_")}
    rows = every[["stimulus_id", "word_index"]].assign(sentence_index=every["sentence"])
    history = [np.append(every["value"], np.nan)[table.earlier(n)] for n in range(smooth + 1)]
    rows = rows.assign(
        value=np.mean(history[:-1], 0), previous=history[-1], length=every["word"].str.len()
    )
    try:
        regressions = Regressions(rows, seed, progress)
        found["structure"] = regressions.structured(structures)
        found["harmonics"], found["amplitudes"] = regressions.harmonic(scales, orders)
    except InputError as error:
        log.warning("Some regressions were not run. %s", error)
    shown = _shown(every.assign(value=rows["value"]), scales, found.get("amplitudes"))
    recorded = given.attrs.get("provenance", {})
    settings: dict[str, object] = {
        "column": column,
        "isolated": isolated,
        "smooth": smooth,
        "power": power,
        "seed": seed,
    }
    settings |= {"units": list(scales), "shuffles": density.SHUFFLES, "gardenpath": __version__}
    provenance = {name: recorded[name] for name in evaluate.used if name in recorded}
    found = {name: part for name, part in found.items() if len(part)}
    return Result("contour", found, {"words": shown}, settings, provenance)


def _contour_rows(
    table: WordTable, evaluate: Evaluator, expressions: dict[str, str | None], speaker: str | None
) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"stimulus_id": np.array(table.order.names)[table.texts], "text": table.texts}
    )
    rows["word_index"] = table.order.word_index
    rows["word"] = columns.labels(table.rows[table.keys.word]).to_numpy() if table.keys.word else ""
    changes = np.diff(table.clusters("sentence")[1], prepend=-1) != 0
    if speaker:
        rows["speaker"] = _labels(table, speaker, "--speaker", _MOST_SPEAKERS)
        changes |= (rows["speaker"] != rows["speaker"].shift()).to_numpy()
    rows["sentence"] = np.cumsum(changes)
    for name, expression in expressions.items():
        if expression:
            if (values := evaluate(expression)).dtype.kind != "f":
                raise InputError(f"{expression} is text, and a contour needs numbers.")
            rows[name] = np.where(np.isfinite(values), values, np.nan)
    table.order.check_constant(evaluate.used)
    return rows


def _labels(table: WordTable, name: str, option: str, most: float = np.inf) -> np.ndarray:
    labels = columns.labels(table.rows[columns.require_column(table.rows, name, option)])
    if labels.nunique() > most:
        raise InputError(f"{option} {name} has over {most} labels. Use roles or broader groups.")
    return labels.to_numpy()


def _structures(
    table: WordTable,
    words: pd.DataFrame,
    units: list[str],
    rst: PathLike | Sequence[PathLike] | pd.DataFrame,
) -> dict[str, structure.Structure]:
    opens, prose = np.diff(table.texts, prepend=-1) != 0, {}
    for name in columns.find_columns(table.rows, _PARAGRAPH_NAMES)[:1]:
        prose["paragraph"] = _labels(table, name, "paragraphs")
    found = {"prose": structure.nested(opens, prose | {"sentence": words["sentence"].to_numpy()})}
    if units:
        found["units"] = structure.nested(
            opens, {name: _labels(table, name, "--unit") for name in units}
        )
    trees: dict[str, DiscourseTree] = {}
    if isinstance(rst, pd.DataFrame):
        trees = from_records(list(rst.to_dict("records")), columns.source_of(rst))
    elif paths := [rst] if isinstance(rst, str | os.PathLike) else rst:
        trees = {name: tree for path in paths for name, tree in read_discourse(path).items()}
    else:
        return found
    return found | {"rst": structure.discourse(words[["stimulus_id", "word"]], trees)}


def _shown(
    words: pd.DataFrame, scales: dict[str, structure.Level], amplitudes: pd.DataFrame | None
) -> pd.DataFrame:
    """The start of the first texts, with each unit's boundaries and fitted sinusoids."""
    kept = (
        (words["text"] < _SHOWN_TEXTS) & (scales[structure.TEXT].offsets < _SHOWN_WORDS)
    ).to_numpy()
    shown = words.loc[kept, ["stimulus_id", "word", "value"]]
    for name, level in scales.items():
        shown[f"opens {name}"] = level.offsets[kept] == 0
        if amplitudes is not None:
            own = (
                amplitudes.loc[amplitudes["unit"] == name, ["sine", "cosine"]].fillna(0).to_numpy()
            )
            part = structure.Level(level.offsets[kept], level.lengths[kept], level.shares[kept])
            shown[f"wave {name}"] = own.ravel() @ list(sinusoids(part, len(own)).values())
    return shown.reset_index(drop=True)
