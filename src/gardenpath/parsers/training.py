"""The training loop: batches, the learning rate, checkpoints and resuming."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from gardenpath.core import files
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, log

CHECKPOINT = "checkpoint.safetensors"
_SECONDS_BETWEEN_CHECKPOINTS = 120
_WARM_UP = 0.04
_ADAPTER_RATE = 0.6

Scores = dict[str, float]


def own_weights(network: nn.Module) -> dict[str, Tensor]:
    """Return all but the pretrained encoder's weights."""
    return {
        name: weight.detach()
        for name, weight in network.named_parameters()
        if "lora_" in name or not name.startswith("encoder.model.")
    }


@dataclass(frozen=True)
class Lessons:
    """Each sentence's example as written and as a transcript, or None where it has none.

    Attributes
    ----------
    spoken_share : how often a sentence that has both is shown as a transcript
    """

    written: Sequence[Any]
    spoken: Sequence[Any]
    spoken_share: float
    loss: Callable[[Any], Tensor]


@dataclass(frozen=True)
class Course:
    """What to learn.

    Attributes
    ----------
    epochs : the batches of each epoch
    loss : of one batch
    score : on the development set; the first figure picks the best epoch
    identity : the data and settings, which a checkpoint must share
    """

    epochs: Sequence[Sequence[Any]]
    loss: Callable[[Any], Tensor]
    score: Callable[[], Scores]
    identity: str


def fit(
    network: nn.Module,
    course: Course,
    folder: Path,
    *,
    learning_rate: float,
    seed: int,
    progress: Progress | None,
) -> list[Scores]:
    """Train with AdamW, leave the best epoch's weights in place, and return each epoch's scores."""
    state = _State(network, learning_rate, folder / CHECKPOINT, course.identity)
    steps = [(batch, n == len(e)) for e in course.epochs for n, batch in enumerate(e, 1)]
    saved = time.monotonic()
    for step in range(state.step, len(steps)):
        if progress:
            progress("Training", step, len(steps))
        batch, ends_epoch = steps[step]
        # Seeding each step makes a resumed run repeat an uninterrupted one.
        torch.manual_seed(seed * len(steps) + step)
        network.train()
        course.loss(batch).backward()
        done = (step + 0.5) / len(steps)
        state.update(min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)))
        if ends_epoch:
            network.eval()
            state.record(course.score())
        if ends_epoch or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            state.save()
            saved = time.monotonic()
    network.load_state_dict(state.best, strict=False)
    network.eval()
    return state.history


class _State:
    """Everything that a checkpoint holds."""

    def __init__(self, network: nn.Module, rate: float, path: Path, identity: str) -> None:
        self._network, self._path, self._identity = network, path, identity
        learned = [(n, weight) for n, weight in network.named_parameters() if weight.requires_grad]
        self._learned = [weight for _, weight in learned]
        # Few groups make a quick step. Checkpoints depend on the weights' order.
        groups = [
            {"params": [w for _, w in run], "peak": rate * (_ADAPTER_RATE if is_adapter else 1)}
            for is_adapter, run in groupby(learned, lambda named: "lora_" in named[0])
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step = 0
        self.history: list[Scores] = []
        self.best: dict[str, Tensor] = {}
        if path.exists():
            self._resume()

    def update(self, share_of_peak: float) -> None:
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * share_of_peak
        nn.utils.clip_grad_norm_(self._learned, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.step += 1

    def record(self, scores: Scores) -> None:
        first = next(iter(scores))
        if all(scores[first] > earlier[first] for earlier in self.history):
            self.best = {name: w.clone() for name, w in own_weights(self._network).items()}
        self.history.append(scores)
        figures = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
        log.info("Epoch %d: %s", len(self.history), figures)

    def save(self) -> None:
        parts = {"now": own_weights(self._network), "best": self.best}
        parts |= {str(n): state for n, state in self._optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": t for part, one in parts.items() for name, t in one.items()}
        facts = {"identity": self._identity, "step": self.step, "history": self.history}
        with files.staged(self._path.parent) as scratch:
            safetensors.torch.save_file(tensors, scratch / CHECKPOINT, {"facts": json.dumps(facts)})

    def _resume(self) -> None:
        parts: dict[str, dict[str, Tensor]] = {"best": {}}
        try:
            with safetensors.safe_open(self._path, "pt") as stored:
                facts = json.loads(stored.metadata()["facts"])
                for key in stored.keys():  # noqa: SIM118 (it is no dict)
                    part, _, name = key.partition("/")
                    parts.setdefault(part, {})[name] = stored.get_tensor(key)
        except safetensors.SafetensorError as error:
            raise InputError(f"{self._path} is damaged. Delete it to start again.") from error
        if facts["identity"] != self._identity:
            raise InputError(
                f"{self._path} is from a run with other data or settings. Repeat those to "
                "resume it, or choose another -o."
            )
        self._network.load_state_dict(parts.pop("now"), strict=False)
        self.step, self.history, self.best = facts["step"], facts["history"], parts.pop("best")
        moments = {int(number): state for number, state in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        log.info("Resuming from step %d.", self.step)
