"""The kernels for AVX-512 VNNI, against plain PyTorch."""

from threading import RLock

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import gardenpath as gp
from gardenpath.lm import kernels, routes
from gardenpath.lm.attention import BlockAttention
from gardenpath.lm.compiled import exponentials
from gardenpath.lm.compiled.attention import CompiledAttention
from gardenpath.lm.compiled.products import IntegerLinear, Usual
from gardenpath.lm.forest import Forest
from gardenpath.parsers.files import _load, load_parser
from gardenpath.parsers.store import locate_parser

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not kernels.has_vnni(CPU), reason="The processor has no VNNI")

TEXTS = [
    "Zoë didn’t say “hush” to 1,204 unflappable 🦉 owls.",
    "The horse raced past the barn fell, and nobody in the village could say why.",
    "我们好 x = f(x) + 1 !!!! the the the the",
]
MANY = [f"{n} {text}" for n in range(20) for text in TEXTS]


@pytest.fixture(autouse=True, params=[1, 2])
def threads(request):
    usual = torch.get_num_threads()
    torch.set_num_threads(request.param)
    torch.manual_seed(0)
    yield
    assert torch.get_num_threads() == request.param
    torch.set_num_threads(usual)


once = pytest.mark.parametrize("threads", [2], indirect=True)


def annotate(texts, predictors, **options):
    return gp.annotate(texts, predictors, unit="nats", cache=False, device="cpu", **options)


def kernel_of(table, column):
    return table.attrs["provenance"][column]["kernel"]


@pytest.mark.parametrize(("bits", "error"), [(16, 1e-4), (8, 0.015)])
@pytest.mark.parametrize("shape", [(1, 7, 1), (6, 64, 64), (41, 450, 130), (433, 3072, 70)])
def test_products_of_any_shape(bits, error, shape):
    rows, width, outputs = shape
    # Each dimension has its own size and offset, as in real models.
    sizes, offsets = torch.randn(width).exp(), 20 * torch.randn(width)
    inputs, usual = (torch.randn(n, width) * sizes + offsets for n in (rows, 100))
    weight, bias = torch.randn(outputs, width) / sizes, torch.randn(outputs)
    linear = IntegerLinear(weight, bias, bits, Usual.of(usual))
    found = linear(inputs[None])[0]
    exact = inputs.double() @ weight.double().T + bias
    assert (found - exact).square().mean().sqrt() < error * width**0.5
    assert found[-1:].equal(linear(inputs[-1:]))
    assert linear(inputs[:0]).shape == (0, outputs)


@pytest.mark.parametrize("bits", [16, 8])
def test_products_neither_overflow_nor_hide_nan(bits):
    rows = torch.cat([torch.ones(1, 128), -torch.ones(1, 128), torch.eye(128)[:1]])
    rows = torch.cat([rows, torch.randn(200, 128), torch.zeros(1, 128)])
    linear = IntegerLinear(rows, None, bits, Usual(torch.zeros(128), torch.ones(128)))
    assert_allclose(linear(rows).diag(), rows.square().sum(1), rtol=0.01)
    spoilt = rows.clone()
    spoilt[1, 5] = torch.nan
    assert linear(spoilt).isnan().all(1).nonzero().tolist() == [[1]]


def test_gelu_and_softmax_sums():
    values = 8 * torch.randn(5, 2, 64)
    values[0, 0, :4] = torch.tensor([0, 3000, -3000, torch.nan])
    exact = torch.nn.functional.gelu(values.double(), approximate="tanh")
    assert_allclose(exponentials.gelu(values.clone()), exact, rtol=1e-6, atol=1e-6)
    values[1, 0], values[1, 1, 1:] = -torch.inf, -torch.inf
    found, plain = (each.softmax_sums(values, moments=True) for each in (exponentials, kernels))
    assert_allclose(found.peaks + found.masses.log(), plain.peaks + plain.masses.log(), rtol=1e-6)
    assert_allclose(found.moments, plain.moments, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("size", "first", "branching"), [(1, 0, 0), (400, 0, 0), (150, 61, 0.4)])
def test_attention_over_forests(size, first, branching):
    draws = np.random.default_rng(0)
    parents = [draws.integers(-1, n) if draws.random() < branching else n - 1 for n in range(size)]
    forest = Forest.empty().grown([0] * size, parents)
    query, key, value = (3 * torch.randn(1, size, n, 24).transpose(1, 2) for n in (6, 3, 3))
    found, plain = (
        kind(forest, first, CPU)(query[:, :, first:], key, value, None)
        for kind in (CompiledAttention, BlockAttention)
    )
    assert_allclose(found, plain, atol=1e-4)
    alone = CompiledAttention(forest, size - 1, CPU)(query[:, :, -1:], key, value, None)
    assert alone.equal(found[:, -1:])


@once
@pytest.mark.parametrize(
    "model", ["openai-community/gpt2", "EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M"]
)
def test_long_jobs_agree_with_short_ones(model):
    chosen = ["surprisal", "entropy", "information_value"]
    long, short = (annotate(texts, chosen, model=model) for texts in (MANY, MANY[:6]))
    assert kernel_of(long, "entropy").startswith("float32")
    assert kernel_of(short, "entropy") == "plain"
    assert_allclose(long[chosen][: len(short)], short[chosen], atol=1e-3)


@once
def test_bytes_inside_a_character_get_the_float32_output_layer():
    model = gp.load_model("EleutherAI/pythia-70m", device="cpu")
    final = model.context().extend(model.vocabulary.encode(["<|endoftext|>It is a 🦉"])[0]).final
    [_, (_, is_unusual)] = model.routes.heads(model.routes.for_scoring("int16"), final)
    assert is_unusual[-3:-1].any() and not is_unusual[2:4].any()


@once
def test_precision_can_be_chosen(gpt2):
    names = ["float32", "int16"]
    table = annotate(MANY, [f"surprisal:precision={name},as={name}" for name in names])
    assert [kernel_of(table, name) for name in names] == names
    assert_allclose(table["int16"], table["float32"], atol=5e-3)


@once
def test_a_model_that_fails_its_trial_gets_finer_products(save_tiny, monkeypatch):
    monkeypatch.setattr(kernels, "LEAST_WIDTH", 0)
    monkeypatch.setattr(routes, "_EIGHT", (8, 8, 1e-6))
    chosen = "sequence_entropy:samples=4"
    assert kernel_of(annotate("a", chosen, model=save_tiny("gpt2")), "sequence_entropy") == "int16"
    odd_heads = save_tiny("llama", head_dim=4)
    assert "int" not in kernel_of(annotate("a", chosen, model=odd_heads), "sequence_entropy")


@once
def test_other_texts_change_no_bit_of_a_sampled_value(gpt2):
    chosen, text = ["sequence_entropy:samples=12", "ias:samples=6,horizons=4,layers=9"], "It fell."
    alone, together = annotate(text, chosen), annotate(["It sank", "Rain came", text], chosen)
    assert kernel_of(alone, "sequence_entropy") == "int8"
    columns = ["sequence_entropy", "ias_h4_l9"]
    assert_array_equal(together[columns].tail(2), alone[columns])


@once
def test_the_number_of_threads_changes_no_bit_of_a_sampled_value(monkeypatch):
    gpt2 = gp.load_model("openai-community/gpt2", device="cpu")
    usual = annotate("It", "sequence_entropy:samples=12")
    monkeypatch.setattr(gpt2, "routes", routes.Routes(gpt2.network, gpt2.vocabulary, "", RLock()))
    with routes._one_thread():
        assert annotate("It", "sequence_entropy:samples=12").equals(usual)


@once
def test_eight_bit_samples_have_nearly_the_models_own_probabilities(gpt2):
    gaps = []

    def gap(alternatives, word):
        tokens = torch.from_numpy(np.insert(alternatives.tokens, 0, gpt2.vocabulary.start, 1))
        exact = gpt2.network.model(tokens.clamp(min=0)).logits.log_softmax(-1)
        exact = exact.gather(2, tokens[:, 1:, None].clamp(min=0))[..., 0]
        gaps.append(
            (alternatives.token_log_probabilities - exact.numpy()) * (alternatives.tokens >= 0)
        )
        return gaps[-1].sum(1)

    annotate("It", gp.generalised_surprisal("gap", gap, samples=64))
    assert abs(gaps[0][:, :2]).max() < 3e-3
    assert 3e-3 < gaps[0][:, 2:].std() < 0.06
    assert abs(gaps[0].mean()) < 0.01


@once
def test_rough_forecasts_stay_far_within_their_errors(gpt2):
    chosen = "ias:samples=20,horizons=1-2,layers=3,12,calibration=none,errors=true,precision="
    rough, exact = (annotate("Rain came", chosen + name) for name in ("auto", "float32"))
    for name in ("ias_h1_l3", "ias_h2_l3", "ias_h1_l12", "ias_h2_l12"):
        assert (abs(rough[name] - exact[name]) < 0.2 * exact[f"{name}_se"]).all()


@once
def test_a_rounded_encoder_gives_the_same_trees(monkeypatch):
    sentences, source = [text.split() for text in TEXTS], locate_parser("en-cfg")
    rounded = load_parser(source, "cpu")
    monkeypatch.setattr(kernels, "has_vnni", lambda device: False)
    exact = _load.__wrapped__(source, "cpu")
    [ours], [theirs] = rounded.encode(sentences), exact.encode(sentences)
    assert 0 < (ours.states - theirs.states).abs().max() < 0.01
    assert rounded.parse(sentences) == exact.parse(sentences)
