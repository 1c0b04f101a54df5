"""Cached contexts from which a text's states can be continued."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.lm.forest import pack
from gardenpath.lm.texts import Tokenised, Windows

if TYPE_CHECKING:
    from torch import Tensor

    from gardenpath.lm.model import Context

_PACK_SIZE = 2048


class Passage(NamedTuple):
    """A context that ends at the last of some states, which are in rising order."""

    tokens: np.ndarray
    states: np.ndarray


@dataclass(frozen=True, eq=False)
class Stems:
    """Some states of the texts, as nodes of a context.

    Attributes
    ----------
    final : (n, width) what the output layer is given at each
    """

    context: Context
    states: np.ndarray
    nodes: np.ndarray
    final: Tensor


def stems(texts: Tokenised, passages: Iterable[Passage], *, at_once: int) -> Iterator[Stems]:
    """Yield the passages' states in groups. What was added for one group is gone for the next."""
    passages = list(passages)
    sequences, owned = [one.tokens for one in passages], [one.states for one in passages]
    for batch in pack(sequences, _PACK_SIZE):
        context = texts.model.context(fast=True, precision=texts.precision)
        final = context.extend(batch.forest.tokens, batch.forest.parents).final
        states = np.concatenate([owned[n] for n in batch.nodes])
        nodes = np.concatenate(
            [path[owned[n] - owned[n][-1] - 1] for n, path in batch.nodes.items()]
        )
        # Texts that share a prefix then continue it together.
        order = np.argsort(nodes, kind="stable")
        for group in np.array_split(order, -(-len(order) // at_once)):
            yield Stems(context, states[group], nodes[group], final[nodes[group]])
            context.truncate(len(batch.forest))


def scoring_passages(texts: Tokenised, wanted: np.ndarray, room: int) -> Iterator[Passage]:
    """Give each wanted state the context that it has in scoring, if it has any.

    Where ``room`` more tokens would not fit in the model, that many go from the left.
    """
    is_wanted = np.zeros(len(texts.targets), bool)
    is_wanted[wanted] = True
    for sequence, states in _with_room(texts, room):
        if len(chosen := states[is_wanted[states]]):
            yield Passage(sequence[: len(sequence) - (states[-1] - chosen[-1])], chosen)


def _with_room(texts: Tokenised, room: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    limit, windows = texts.model.max_window, Windows(texts)
    if limit and 2 * room > limit:
        name = texts.model.source.name
        raise InputError(f"{name} takes {limit} tokens, too few for continuations of {room}.")
    for sequence, owned in zip(windows.sequences, windows.owned, strict=True):
        states = np.array(owned)
        if limit and (excess := len(sequence) + room - limit) > 0:
            yield sequence[:-excess], states[:-excess]
            yield np.concatenate([texts.lead, sequence[len(texts.lead) + room :]]), states[-excess:]
        else:
            yield sequence, states
