"""Next-token distributions, reduced tile by tile so that no logit matrix is ever whole."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import pad

from gardenpath.core.errors import InputError
from gardenpath.lm.kernels import NEGLIGIBLE, Linear, Sums, make_linear, softmax_sums
from gardenpath.lm.network import Network, replaced
from gardenpath.lm.sampler import PUBLISHED_TOP_K
from gardenpath.lm.vocabulary import Vocabulary

BLOCK = 1024
ROWS_PER_PRODUCT = 512
_ROWS_PER_PASS = 8
_TILE = 1024
_GPU_TILE = 32768
# A product of two weights must not be a denormal number either.
_NEGLIGIBLE = NEGLIGIBLE * 2 / 3


@dataclass(frozen=True)
class LogitTransform:
    """What a model does to its output layer's values: ``cap * tanh(scale * z / cap)``."""

    scale: float
    cap: float | None

    def __call__(self, logits: torch.Tensor) -> torch.Tensor:
        if self.scale != 1:
            logits = logits * self.scale
        return logits if self.cap is None else self.cap * torch.tanh(logits / self.cap)

    @classmethod
    def of(cls, network: Network, name: str) -> LogitTransform:
        """Find it by passing known values through the end of the model."""
        device = network.model.device
        known = torch.tensor([2.0**-16, 2.0**30, -20.0, 3.0, 50.0], device=device)
        token = torch.zeros(1, 1, dtype=torch.long, device=device)
        with replaced({network.output_layer: lambda _: known.clone()[None, None]}):
            seen = network.model(input_ids=token, attention_mask=token == 0).logits.flatten()
        transform = cls(float(seen[0] / known[0]), float(seen[1]) if seen[1] < 1e4 else None)
        if not torch.allclose(transform(known), seen, rtol=1e-4):
            raise InputError(f"The model {name!r} changes its logits in an unsupported way.")
        return transform


@dataclass(frozen=True, eq=False)
class _Tile:
    tokens: torch.Tensor
    starts_word: bool
    logits: Linear


class Head:
    """The output layer, and the measures of its distributions.

    ``linear`` prepares a tile's logits, and ``kernel`` any other product.
    """

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        transform: LogitTransform,
        kernel: str,
        linear: Callable[[torch.Tensor, torch.Tensor], Linear],
        sums: Callable[..., Sums] = softmax_sums,
    ) -> None:
        self._network, self._vocabulary, self._transform = network, vocabulary, transform
        self._kernel, self._linear, self.sums = kernel, linear, sums
        self._weight = network.output_layer.weight[: vocabulary.size]
        bias = network.output_layer.bias
        self._bias = torch.zeros_like(self._weight[:, 0]) if bias is None else bias
        # A shift of all logits changes no probability, and GPT-2's lie near -100, where
        # float32 is coarse.
        self._common = self._weight.mean(0) * (transform.cap is None)

    def logits(self, final: torch.Tensor) -> Iterator[torch.Tensor]:
        """Yield the tiles, in the order of `token_of_column`. Each is padded to whole blocks."""
        for tile in self._tiles:
            logits = self._transform(tile.logits(final))
            padding = -len(tile.tokens) % BLOCK
            yield pad(logits, (0, padding), value=-torch.inf) if padding else logits

    def log_probabilities(self, final: torch.Tensor) -> torch.Tensor:
        """Return whole distributions, (n_states, vocabulary size)."""
        return torch.cat([*self.logits(final)], 1).log_softmax(1)[:, self.column_of_token]

    def exact_log_probabilities(self, final: torch.Tensor) -> torch.Tensor:
        """The same in float32, whatever the kernel."""
        # Most of each logit is what the states have in common, so that is multiplied apart.
        mean = final.mean(0)
        shared = [(rows - self._common) @ mean for rows in self._weight.split(_TILE)]
        own = (final - mean) @ self._weight.T - ((final - mean) @ self._common)[:, None]
        logits = own + torch.cat(shared) + self._bias[: len(self._weight)]
        return self._transform(logits).log_softmax(1)

    @torch.inference_mode()
    def probabilities(self, final: torch.Tensor, tokens: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each state's probabilities of these tokens, all above 0."""
        columns = self.column_of_token[tokens]
        for states in final.split(ROWS_PER_PRODUCT):
            for parts in row_groups([*self.logits(states)]):
                for row in torch.cat(parts, 1).softmax(1).clamp_(min=1e-37).cpu().numpy():
                    yield row.take(columns)

    @cached_property
    def token_of_column(self) -> np.ndarray:
        """The order of `logits`; -1 is padding."""
        parts = [pad(tile.tokens, (0, -len(tile.tokens) % BLOCK), value=-1) for tile in self._tiles]
        return torch.cat(parts).cpu().numpy()

    @cached_property
    def column_of_token(self) -> np.ndarray:
        return np.argsort(self.token_of_column)[-self._vocabulary.size :]

    def reduce(
        self, final: torch.Tensor, states: np.ndarray, targets: np.ndarray, needs: Collection[str]
    ) -> dict[str, np.ndarray]:
        """Measure the distribution at each of ``states``, where ``targets`` came next.

        ``surprisal``, ``boundary`` and ``first_boundary`` (b and b0 of Pimentel &
        Meister, 2024) are always given; the others of `gardenpath.lm.scoring` on need.
        """
        tiles = self._tiles
        peaks, masses, moments, squares = final.new_zeros(4, len(tiles), len(final))
        directions = _WeightedMean() if "directions" in needs else None
        best: list[tuple[torch.Tensor, torch.Tensor]] = []
        alphas = {n: float(n.partition(":")[2]) for n in needs if n.startswith("similarity:")}
        similar = final.new_zeros(len(alphas), len(tiles), len(targets))
        words = self._unit_vectors(targets) if alphas else final
        for number, (tile, logits) in enumerate(zip(tiles, self.logits(final), strict=True)):
            peak, masses[number], moments[number] = self.sums(logits, moments="entropy" in needs)
            peaks[number], logits = peak, logits[:, : len(tile.tokens)]
            if "published_directions" in needs:
                top = logits.topk(min(PUBLISHED_TOP_K, len(tile.tokens)), sorted=False)
                best.append((top.values, tile.tokens[top.indices]))
            if not (alphas or directions or "expected_probability" in needs):
                continue
            weights = logits.sub_(peak[:, None]).clamp_(min=_NEGLIGIBLE).exp_()
            if "expected_probability" in needs:
                squares[number] = torch.linalg.vector_norm(weights, dim=1).square()
            if alphas:
                likeness = self._cosines[number](words).add_(1).div_(2).clamp_(1e-9, 1).log_()
                for sums, alpha in zip(similar, alphas.values(), strict=True):
                    kernel = (alpha * likeness).clamp_(min=_NEGLIGIBLE).exp_()
                    sums[number] = kernel.mul_(weights[states]).sum(1)
            if directions:
                directions.add(self._direction_sums[number](weights), peak)

        total = (peaks + masses.log()).logsumexp(0)
        log_shares = peaks + masses.log() - total
        starts = torch.tensor([tile.starts_word for tile in tiles], device=final.device)
        at_start = log_shares[~starts]
        if (end := self._vocabulary.end) is not None:
            at_start = torch.cat([at_start, (self._logits_of(final, [end]) - total)[None]])
        scale = (peaks - total).exp()
        by_state = {
            "boundary": -log_shares[starts].logsumexp(0),
            "first_boundary": -at_start.logsumexp(0),
        }
        if "entropy" in needs:
            by_state["entropy"] = -(scale * (moments + (peaks - total) * masses)).sum(0)
        if "expected_probability" in needs:
            by_state["expected_probability"] = (scale.square() * squares).sum(0)
        if "sentence_end" in needs:
            stops = self._vocabulary.full_stops()
            logits = torch.stack([self._logits_of(final, [stop]) for stop in stops])
            by_state["sentence_end"] = (logits.logsumexp(0) - total).exp()
        values = {name: column[states] for name, column in by_state.items()}
        values["surprisal"] = (total[states] - self._logits_of(final[states], targets)).relu()
        for name, sums in zip(alphas, similar, strict=True):
            adjusted = total[states] - (peaks[:, states] + sums.log()).logsumexp(0)
            values[name] = adjusted.relu().minimum(values["surprisal"])
        if directions:
            mean = directions.divided_by(total)[states]
            values |= _distances("", mean, self._unit_vectors(targets))
        if best:
            mean = self._published_direction(best)[states]
            values |= _distances("published_", mean, self._unit_vectors(targets, published=True))
        return {name: column.cpu().numpy() for name, column in values.items()}

    def _logits_of(self, final: torch.Tensor, tokens: np.ndarray | list[int]) -> torch.Tensor:
        products = (final * (self._weight[tokens] - self._common)).sum(1)
        return self._transform(products + self._bias[tokens])

    @cached_property
    def _tiles(self) -> list[_Tile]:
        """Group the tokens so that word-initial ones fill whole tiles, which makes b free."""
        device, tiles = self._weight.device, []
        for starts_word in (True, False):
            group = torch.from_numpy(np.flatnonzero(self._vocabulary.starts_word == starts_word))
            for tokens in group.to(device).split(_TILE if device.type == "cpu" else _GPU_TILE):
                if len(tokens):
                    weight = self._weight.index_select(0, tokens).sub_(self._common)
                    linear = self._linear(weight, self._bias[tokens])
                    tiles.append(_Tile(tokens, starts_word, linear))
        return tiles

    @cached_property
    def _direction_sums(self) -> list[Linear]:
        """For each tile, the map from token weights to their summed unit embeddings."""
        return [
            make_linear(self._kernel, self._unit_vectors(tile.tokens).T) for tile in self._tiles
        ]

    @cached_property
    def _cosines(self) -> list[Linear]:
        return [make_linear(self._kernel, self._unit_vectors(tile.tokens)) for tile in self._tiles]

    def _unit_vectors(
        self, tokens: torch.Tensor | np.ndarray, *, published: bool = False
    ) -> torch.Tensor:
        # The published code embeds a token alone, so it adds the first position's vector.
        vectors = self._network.embeddings(tokens, [0] if published else None)
        return torch.nn.functional.normalize(vectors, dim=-1)

    def _published_direction(self, best: list[tuple[torch.Tensor, torch.Tensor]]) -> torch.Tensor:
        logits, tokens = (torch.cat(parts, 1) for parts in zip(*best, strict=True))
        top = logits.topk(min(PUBLISHED_TOP_K, logits.shape[1]))
        ranks = zip(top.values.softmax(1).T, tokens.gather(1, top.indices).T, strict=True)
        terms = (p[:, None] * self._unit_vectors(token, published=True) for p, token in ranks)
        return sum(terms, start=logits.new_zeros(()))


def row_groups(tiles: list[torch.Tensor]) -> Iterator[tuple[torch.Tensor, ...]]:
    """Yield views of so few rows of all tiles that, joined, they stay in a processor's cache."""
    rows = _ROWS_PER_PASS if tiles[0].device.type == "cpu" else ROWS_PER_PRODUCT
    return zip(*(tile.split(rows) for tile in tiles), strict=True)


class _WeightedMean:
    """A running sum of vectors that each come scaled by ``exp(-peak)``."""

    _sum: torch.Tensor | None = None
    _peak: torch.Tensor

    def add(self, vectors: torch.Tensor, peak: torch.Tensor) -> None:
        if self._sum is None:
            self._sum, self._peak = vectors, peak
            return
        higher = torch.maximum(self._peak, peak)
        self._sum.mul_((self._peak - higher).exp()[:, None])
        self._sum.addcmul_(vectors, (peak - higher).exp()[:, None])
        self._peak = higher

    def divided_by(self, log_total: torch.Tensor) -> torch.Tensor:
        assert self._sum is not None
        return self._sum * (self._peak - log_total).exp()[:, None]


def _distances(prefix: str, mean: torch.Tensor, target: torch.Tensor) -> dict[str, torch.Tensor]:
    """The closed forms of mean cosine distance: ``1 - u·m`` and ``1 - |m|²``."""
    return {
        f"{prefix}information_value": 1 - (target * mean).sum(1),
        f"{prefix}expected_information_value": 1 - mean.square().sum(1),
    }
