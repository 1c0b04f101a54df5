"""Small language models, trained from scratch to see how well they learn a language."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn

from gardenpath.analyses.locality.presets import Preset
from gardenpath.core.batching import batches
from gardenpath.pretrained.devices import choose_device

_STRINGS_BETWEEN_CHECKS = 10_000
_STALE_TO_HALVE, _STALE_TO_STOP = 5, 10
_WARM_UP = 0.05
_IGNORED = -100

Strings = Sequence[np.ndarray]


class _Learner(nn.Module):
    def __init__(self, architecture: str, symbols: int, preset: Preset) -> None:
        super().__init__()
        layers, width, heads = preset.transformer
        self.body: nn.Module
        if architecture == "lstm":
            self.body = nn.LSTM(width := preset.lstm, width, batch_first=True)
        else:
            block = nn.TransformerEncoderLayer(
                width, heads, 4 * width, preset.dropout, batch_first=True, norm_first=True
            )
            self.body = nn.TransformerEncoder(block, layers, nn.LayerNorm(width), False)
        self.embedding, self.output = nn.Embedding(symbols, width), nn.Linear(width, symbols)
        self.dropout = nn.Dropout(preset.dropout)

    def forward(self, symbols: Tensor) -> Tensor:
        states = self.dropout(self.embedding(symbols))
        if isinstance(self.body, nn.LSTM):
            return self.output(self.dropout(self.body(states)[0]))
        length, width = states.shape[1:]
        angles = torch.arange(length)[:, None] * 1e-4 ** (torch.arange(0, width, 2) / width)
        states = states + torch.cat([angles.sin(), angles.cos()], 1).to(states)
        mask = nn.Transformer.generate_square_subsequent_mask(length, states.device)
        return self.output(self.body(states, mask, is_causal=True))


def learn(
    architecture: str,
    parts: Sequence[Strings],
    size: int,
    preset: Preset,
    seed: int,
    device: str | None,
) -> float:
    """Train on the first part, choose by the second, and return bits a symbol on the third."""
    torch.manual_seed(seed)
    device, rng = choose_device(device), np.random.default_rng(seed)
    network = _Learner(architecture, size + 1, preset).to(device)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)

    def packed(strings: Strings) -> Iterator[Tensor]:
        """Symbol ``size`` both starts and ends a string."""
        order = rng.permutation(len(strings))
        groups = batches([len(strings[n]) + 1 for n in order], preset.batch)
        for number in rng.permutation(len(groups)):
            chosen = [strings[n] for n in order[groups[number]]]
            table = np.full((len(chosen), len(chosen[-1]) + 2), _IGNORED)
            for row, string in zip(table, chosen, strict=True):
                row[0], row[1 : len(string) + 1], row[len(string) + 1] = size, string, size
            yield torch.from_numpy(table).to(device)

    def loss(table: Tensor) -> Tensor:
        scores = network(table[:, :-1].clamp(min=0)).flatten(0, 1)
        return nn.functional.cross_entropy(scores, table[:, 1:].flatten(), reduction="sum")

    @torch.no_grad()
    def bits(strings: Strings) -> float:
        network.eval()
        total = sum(loss(table).item() for table in packed(strings))
        network.train()
        return total / np.log(2) / sum(len(string) + 1 for string in strings)

    rate, best, kept = preset.learning_rate, np.inf, {}
    seen = since_check = stale = 0
    for table in (table for _ in count() for table in packed(parts[0])):
        seen, since_check = seen + table[:, 1:].numel(), since_check + len(table)
        done = min(seen / preset.budget, 1) if preset.budget else 0
        optimiser.param_groups[0]["lr"] = rate * (min(done / _WARM_UP, 1 - done) if done else 1)
        (loss(table) / preset.batch).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        optimiser.zero_grad()
        if since_check >= _STRINGS_BETWEEN_CHECKS or done == 1:
            since_check, stale = 0, stale + 1
            if (score := bits(parts[1])) < best:
                best, stale = score, 0
                kept = {name: weight.clone() for name, weight in network.state_dict().items()}
            rate /= 2 if stale == _STALE_TO_HALVE else 1
            if stale == _STALE_TO_STOP or done == 1:
                break
    network.load_state_dict(kept)
    return bits(parts[2])
