"""Fixations together with the words that they fell on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, check_choice, listing, log
from gardenpath.core.keys import ColumnNames, Keys, split_names
from gardenpath.core.order import ReadingOrder
from gardenpath.responses import joining
from gardenpath.responses.boxes import SPACES, Layout, read_edges
from gardenpath.responses.fixations import Table, as_table, labels_of, ordered, roles_of

_MOST_OFF_WORDS = 0.5


@dataclass(frozen=True, eq=False)
class Scanpaths:
    """
    Attributes
    ----------
    fixations : in order: ``scanpath`` (from 0), ``reader``, ``trial``, ``stimulus_id``, ``onset``
        and ``duration`` in ms, ``x``, ``y``, ``word_index``, ``word``, ``character``
    given : the same rows, with the file's own columns
    words : each text's words in order, with the columns that never differ for a word
    places : each fixation's row of ``words``, or −1
    layouts : each scanpath's screen, if the words have boxes
    """

    fixations: pd.DataFrame
    given: pd.DataFrame
    words: pd.DataFrame
    places: np.ndarray
    layouts: list[Layout]


def read_fixations(
    fixations: Table,
    boxes: Table,
    *,
    stimulus_column: ColumnNames = None,
    column: ColumnNames = None,
    where: str | None = None,
    space: str = "half",
) -> Scanpaths:
    """Read fixations, and give each to a word and a character. See docs/eye-movements.md.

    Parameters
    ----------
    boxes : the words with their boxes, such as an interest-area report; or the words alone,
        if the fixations say which they fell on
    stimulus_column : the columns that tell texts apart
    column : the fixations' columns that have unusual names, as ``"y=y_corrected"``
    where : a condition that fixations must meet
    space : who gets the space between two boxes: ``half`` each; or a word the one ``before``
        or ``after`` it
    """
    check_choice("--space", space, SPACES)
    table, areas = as_table(fixations), as_table(boxes)
    roles, theirs = roles_of(table, column), roles_of(areas)
    theirs["word"] = theirs["word"] or columns.find_columns(areas, ("label", "text"))[:1]
    if not theirs["word"]:
        raise InputError(f"{columns.source_of(areas)} needs a column 'word' or 'IA_LABEL'.")
    by_trial = all(own[role] for own in (roles, theirs) for role in ("reader", "trial"))
    if names := split_names(stimulus_column):
        theirs["stimulus"] = [columns.require_column(areas, n, "--stimulus-column") for n in names]
        roles["stimulus"] = (
            []
            if by_trial
            else [columns.require_column(table, n, "--stimulus-column") for n in names]
        )
    elif shared := [
        n
        for n in columns.STIMULUS_NAMES
        if n != "text" and all(columns.find_columns(t, [n]) for t in (table, areas))
    ]:
        roles["stimulus"], theirs["stimulus"] = (
            columns.find_columns(t, shared[:1]) for t in (table, areas)
        )
    table, tidy = ordered(table, roles, where)
    screen, shown = (
        labels_of(rows, own["reader"] + own["trial"] if by_trial else own["stimulus"])
        for rows, own in ((table, roles), (areas, theirs))
    )
    if (unknown := ~screen.isin(shown)).any():
        raise InputError(
            f"{columns.source_of(table)}, row {table.index[unknown.argmax()]}: "
            f"{columns.source_of(areas)} has no words for {screen[unknown].iloc[0]!r}. Check both "
            "files, or name the column that they share with --stimulus-column."
        )
    words, word_of_box = _words(areas, theirs, shown)
    boxes_of = {
        name: rows[np.unique(word_of_box[rows], return_index=True)[1]]
        for name, rows in shown.groupby(shown.to_numpy()).indices.items()
    }
    firsts = {name: word_of_box[rows[0]] for name, rows in boxes_of.items()}
    tidy["stimulus"] = words["stimulus_id"].to_numpy()[screen.map(firsts).to_numpy(int)]
    tidy = tidy.rename(columns={"stimulus": "stimulus_id"})
    places, characters = np.full(len(tidy), -1), np.full(len(tidy), np.nan)
    layouts: dict[object, Layout] = {}
    if (edges := read_edges(areas)) is not None and roles["x"] and roles["y"]:
        letters, corners = words["word"].str.len().clip(lower=1).to_numpy(), edges.to_numpy()
        x, y = tidy[["x", "y"]].to_numpy().T
        for name, rows in screen.groupby(screen.to_numpy()).indices.items():
            own = word_of_box[boxes_of[name]]
            layouts[name] = Layout(corners[boxes_of[name]], own, letters[own])
            found, characters[rows] = layouts[name].locate(x[rows], y[rows], space)
            places[rows] = np.append(own, -1)[found]
    else:
        places = _recorded_places(table, tidy, roles, words, areas, theirs, word_of_box)
    if (off := np.mean(places < 0)) > _MOST_OFF_WORDS:
        raise InputError(
            f"{off:.0%} of the fixations fall on no word. Check that {columns.source_of(areas)} "
            "has the same pixels and origin as they do, or keep some with --where."
        )
    log.info("%d fixations; %.1f%% fall on no word.", len(places), 100 * off)
    located = words[["word_index", "word"]].astype({"word_index": "Int64"}).reindex(places)
    tidy = pd.concat([tidy, located.set_axis(tidy.index)], axis=1).assign(character=characters)
    screens = screen[~tidy["scanpath"].duplicated().to_numpy()] if layouts else []
    return Scanpaths(
        tidy.reset_index(drop=True), table, words, places, [layouts[n] for n in screens]
    )


def _words(
    areas: pd.DataFrame, roles: dict[str, list[str]], screens: pd.Series
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the distinct words, and which each box holds."""
    spelled = columns.labels(areas[roles["word"][0]])
    table = areas.assign(word=spelled)
    if not roles["position"]:
        table["word_index"] = screens.groupby(screens.to_numpy()).cumcount().to_numpy() + 1
    position = [*roles["position"], "word_index"][0]
    in_order = np.argsort(columns.numbers(table, position), kind="stable")
    texts = spelled.iloc[in_order].groupby(screens.to_numpy()[in_order], sort=False).agg(" ".join)
    versions = pd.Series(pd.factorize(screens.map(texts))[0] + 1, table.index)
    if roles["stimulus"]:
        names = labels_of(areas, roles["stimulus"])
        # A line break can cut a word in two for some readers only.
        ranks = versions.groupby(names.to_numpy()).rank(method="dense").astype(int)
        table["stimulus_id"] = names.where(ranks == 1, names + "/" + ranks.astype(str))
        if len(variants := table["stimulus_id"][ranks > 1].unique()):
            log.warning("Some trials show a text with other words: %s.", listing(variants))
    else:
        table["stimulus_id"] = versions.astype(str)
    order = ReadingOrder.of(table, Keys("word", ("stimulus_id",), position))
    words = table.iloc[order.first_rows].assign(word_index=order.word_index)
    own = [*roles["reader"], *roles["trial"], *roles["word"], "stimulus_id", "word_index", "word"]
    kept = [name for name in words if name not in own and order.is_constant(name)]
    words = words[["stimulus_id", "word_index", "word", *kept]].reset_index(drop=True)
    recorded = areas.attrs.get("provenance", {})
    words.attrs = {"provenance": {name: recorded[name] for name in kept if name in recorded}}
    return words, order.word_of_row


def _recorded_places(
    table: pd.DataFrame,
    tidy: pd.DataFrame,
    roles: dict[str, list[str]],
    words: pd.DataFrame,
    areas: pd.DataFrame,
    theirs: dict[str, list[str]],
    word_of_box: np.ndarray,
) -> np.ndarray:
    """Use the fixations' own word numbers, checked against any words that they give."""
    if not roles["position"]:
        raise InputError(
            f"{columns.source_of(table)}: to find their words, fixations need x and y and words "
            "with boxes, or else a word's number. Name such columns with --column x=NAME."
        )
    numbered = words[["stimulus_id", "word_index", "word"]].copy()
    if theirs["position"]:
        first_boxes = np.unique(word_of_box, return_index=True)[1]
        numbered["word_index"] = columns.numbers(areas, theirs["position"][0])[first_boxes]
    rows = tidy[["stimulus_id"]].assign(word_index=columns.numbers(table, roles["position"][0]))
    if roles["word"]:
        rows["word"] = table[roles["word"][0]].to_numpy()
    rows.attrs, places = dict(table.attrs), np.full(len(rows), -1)
    known = rows["word_index"].notna().to_numpy()
    keys = Keys("word", ("stimulus_id",), "word_index")
    places[known] = joining.join(numbered, keys, rows[known], on="stimulus_id,word_index", offset=0)
    return places.clip(-1)
