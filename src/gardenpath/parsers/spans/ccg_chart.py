"""Beam CKY over CCG categories."""

import numba
import numpy as np

from gardenpath.parsers.spans.ccg_grammar import Tables

# An item's fields. It was built as BOTTOM, which unary CHAIN (or −1) changed to TOP.
TOP, BOTTOM, CHAIN, SPLIT, LEFT, RIGHT = range(6)
_RARE_LABEL = -12.0


@numba.njit(cache=True)
def fill_chart(
    tags: np.ndarray,
    spans: np.ndarray,
    cells: np.ndarray,
    labels: np.ndarray,
    grammar: Tables,
    beam: int,
    margin: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's items, best first, and how many it has.

    Parameters
    ----------
    tags : (n, lexical categories) log probabilities; these are the grammar's first categories
    spans, cells : (n + 1, n + 1) each span's score, and its row of ``labels`` or −1 to skip it
    labels : log probabilities of a span's top category; the first is for a leaf left as it is
    beam, margin : a cell keeps this many items, and none this far below its best
    """
    length, size = len(tags), len(grammar.labels)
    items = np.zeros((len(labels), beam, 6), np.int32)
    scores, counts = np.zeros((len(labels), beam)), np.zeros(len(labels), np.int64)
    built, how = np.full(size, -np.inf), np.zeros((size, 3), np.int32)
    best, origin = np.full(size, -np.inf), np.zeros((size, 2), np.int32)
    bottoms, tops = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            stop = start + width
            cell, found, kept = cells[start, stop], 0, 0
            if cell < 0:
                continue
            if width == 1:
                found = tags.shape[1]
                bottoms[:found], built[:found] = np.arange(found), tags[start]
            for split in range(start + 1, stop):
                left, right = cells[start, split], cells[split, stop]
                if left < 0 or right < 0:
                    continue
                for i in range(counts[left]):
                    for j in range(counts[right]):
                        row = grammar.pairs[items[left, i, TOP], items[right, j, TOP]]
                        while grammar.parents[row] >= 0:
                            parent = grammar.parents[row]
                            score = scores[left, i] + scores[right, j] + grammar.rule_scores[row]
                            if built[parent] == -np.inf:
                                bottoms[found] = parent
                                found += 1
                            if score > built[parent]:
                                built[parent] = score
                                how[parent, 0], how[parent, 1], how[parent, 2] = split, i, j
                            row += 1
            for bottom in bottoms[:found]:
                first = grammar.chains_from[bottom]
                for chain in range(first - 1, grammar.chains_from[bottom + 1]):
                    is_plain = chain < first
                    top = bottom if is_plain else grammar.tops[chain]
                    label = 0 if is_plain and width == 1 else grammar.labels[top]
                    score = built[bottom] + (labels[cell, label] if label >= 0 else _RARE_LABEL)
                    score += 0.0 if is_plain else grammar.chain_scores[chain]
                    if score > best[top] and (width < length or grammar.is_whole[top]):
                        if best[top] == -np.inf:
                            tops[kept] = top
                            kept += 1
                        best[top] = score
                        origin[top, 0], origin[top, 1] = bottom, -1 if is_plain else chain
                built[bottom] = -np.inf
            ranked = tops[:kept][np.argsort(-best[tops[:kept]])]
            for top in ranked[:beam]:
                if best[top] >= best[ranked[0]] - margin:
                    item = items[cell, counts[cell]]
                    item[TOP], item[BOTTOM], item[CHAIN] = top, origin[top, 0], origin[top, 1]
                    for field in range(3):
                        item[SPLIT + field] = how[origin[top, 0], field]
                    scores[cell, counts[cell]] = best[top] + spans[start, stop]
                    counts[cell] += 1
            for top in ranked:
                best[top] = -np.inf
    return items, counts
