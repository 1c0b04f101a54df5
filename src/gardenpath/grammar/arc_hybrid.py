"""The arc-hybrid transition system. An action is S (shift), L (left-arc) or R (right-arc)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

UNATTACHED = -1


class Move(NamedTuple):
    """An action, with the stack's top, the item beneath it, and the buffer's front."""

    action: str
    top: int
    beneath: int
    front: int


def oracle(heads: Sequence[int]) -> str:
    """Return the actions that build a projective tree, each arc as early as possible."""
    waiting = Counter(heads)
    stack, front, actions = [0], 1, []
    while len(stack) > 1 or front <= len(heads):
        top = stack[-1]
        if top and not waiting[top] and (head := heads[top - 1]) in (front, stack[-2]):
            actions.append("L" if head == front else "R")
            waiting[head] -= 1
            stack.pop()
        elif front <= len(heads):
            actions.append("S")
            stack.append(front)
            front += 1
        else:
            raise ValueError("The tree is not projective.")
    return "".join(actions)


def replay(actions: str) -> Iterator[Move]:
    stack, front = [0], 1
    for action in actions:
        yield Move(action, stack[-1], stack[-2] if len(stack) > 1 else UNATTACHED, front)
        if action == "S":
            stack.append(front)
            front += 1
        else:
            stack.pop()


def heads_of(actions: str) -> list[int]:
    """Return the head of each shifted token, or ``UNATTACHED`` while it has none."""
    heads = [UNATTACHED] * actions.count("S")
    for move in replay(actions):
        if move.action != "S":
            heads[move.top - 1] = move.front if move.action == "L" else move.beneath
    return heads
