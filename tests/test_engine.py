import numpy as np
import oracle
import pytest
import tokenizers
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.lm import kernels
from gardenpath.lm.forest import pack

RAW = "surprisal:boundary=raw,as=raw"
MEASURES = [RAW, "surprisal", "probability", "entropy", "expected_probability"]
MEASURES += ["information_value", "expected_information_value"]
TEXTS = [
    "Zoë didn’t say “hush” to 1,204 unflappable 🦉 owls.",
    "Zoë didn’t wait for the ferry.",
    "The horse raced past the barn fell.",
]


def score(texts, predictors=MEASURES, **options):
    return gp.annotate(texts, predictors, unit="nats", cache=False, **options)


def assert_matches_oracle(model, texts=TEXTS):
    table = score(texts, model=model)
    expected = [oracle.measures(model, text) for text in texts]
    for name in expected[0]:
        assert_allclose(
            table[name], np.concatenate([e[name] for e in expected]), atol=1e-3, err_msg=name
        )


def test_golden_values():
    published = "information_value:protocol=published,as=published"
    table = score("Anne lost control and laughed.", [*MEASURES, published])
    assert_allclose(table["raw"], [10.7987, 10.9457, 3.9467, 3.0071, 11.3812], atol=1e-3)
    assert_allclose(table["surprisal"], [10.9003, 10.8296, 3.9686, 2.9693, 11.6763], atol=1e-3)
    assert table["surprisal"].sum() == pytest.approx(table["raw"].sum() - 0.0324 + 0.2972, abs=1e-3)
    names = ["entropy", "expected_probability", "information_value", "expected_information_value"]
    found = table.loc[2, [*names, "published"]].to_numpy(float)
    assert_allclose(found, [3.5904, 0.17038, 0.73878, 0.52313, 0.06505], atol=1e-4)


def test_onednn_kernel_gives_the_same_values(gpt2, monkeypatch):
    if not torch.backends.mkldnn.is_available():
        pytest.skip("This build of PyTorch has no oneDNN")
    tables = {}
    for kernel in ("plain", "onednn"):
        monkeypatch.setattr(kernels, "best_kernel", lambda *_, kernel=kernel: kernel)
        tables[kernel] = score([f"{n} {text}" for n in range(12) for text in TEXTS], device="cpu")
        assert tables[kernel].attrs["provenance"]["raw"]["kernel"] == kernel
    assert_allclose(*(table.select_dtypes(float) for table in tables.values()), atol=2e-4)


@pytest.mark.parametrize(
    ("capability", "has_onednn"), [("DEFAULT", True), ("SVE256", True), ("AVX512", False)]
)
def test_other_processors_get_the_plain_kernel(monkeypatch, capability, has_onednn):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: has_onednn)
    assert {kernels.best_kernel(torch.device("cpu"), rows) for rows in (1, 512)} == {"plain"}


def test_continuations_share_a_cached_context(gpt2):
    [prefix] = gpt2.vocabulary.encode(["<|endoftext|> The old man"])
    context = gpt2.context()
    last = context.extend(prefix).nodes[-1]
    branches = context.extend([262, 284, 257], [last] * 3)
    step = context.extend([290, 318], branches.nodes[[2, 0]], layers=[0, 5, 12])
    for row, path in enumerate([[257, 290], [262, 318]]):
        direct = gpt2.network.model(torch.tensor([prefix + path]), output_hidden_states=True)
        assert_allclose(
            step.log_probabilities([row])[0], direct.logits[0, -1].log_softmax(0), atol=1e-3
        )
        for layer, states in step.hidden.items():
            assert_allclose(states[row], direct.hidden_states[layer][0, -1], atol=1e-3)
    assert len(context.forest) == len(prefix) + 5


@pytest.mark.parametrize(
    "model", ["openai-community/gpt2", "EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M"]
)
def test_real_models_match_float64_in_any_batch(model):
    assert_matches_oracle(model)
    assert gp.load_model(model).network.shares_prefixes
    alone = np.concatenate([score(text, ["surprisal"], model=model)["surprisal"] for text in TEXTS])
    assert_allclose(score(TEXTS, ["surprisal"], model=model)["surprisal"], alone, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("bloom", {}),
        ("mamba", {}),
        ("gpt_neo", {"attention_types": [[["global", "local"], 1]], "window_size": 4}),
        ("mistral", {"sliding_window": 9, "num_key_value_heads": 1}),
        ("gemma2", {"final_logit_softcapping": 3.0, "num_key_value_heads": 1, "head_dim": 8}),
        ("granite", {"logits_scaling": 4.0}),
    ],
)
def test_other_architectures(save_tiny, kind, options):
    assert_matches_oracle(save_tiny(kind, **options))


def sentencepiece_like(**special):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=70, special_tokens=["<unk>", "<s>", "</s>"])
    tokenizer.train_from_iterator([*TEXTS, "a a 我们好"], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token="<unk>", eos_token="</s>", **special
    )


def test_tokeniser_with_a_dummy_space(save_tiny):
    model = save_tiny("llama", sentencepiece_like(bos_token="<s>"))
    assert_matches_oracle(model)
    vocabulary = gp.load_model(model).vocabulary
    assert not vocabulary.starts_word[vocabulary.encode_words(["好"], ["nothing"])[0]].any()
    assert score("The QQ barn", model=model)["raw"].isna().tolist() == [False, True, False]


def test_first_word_is_missing_without_a_start_token(save_tiny):
    model = save_tiny("llama", sentencepiece_like(), bos_token_id=None)
    table = score(TEXTS[2], model=model)
    assert (
        table[["raw", "surprisal", "entropy"]].isna().to_numpy().tolist()
        == [[True] * 3] + [[False] * 3] * 6
    )


@pytest.mark.parametrize(("window", "overlap"), [(2, 1), (5, 0), (7, 3), (8, 7)])
def test_windows_score_each_token_once_with_the_stated_context(tiny, window, overlap):
    table = score(TEXTS[0], [f"{RAW},window={window},overlap={overlap}"], model=tiny)
    tokenizer, _ = oracle.load(tiny)
    pieces = [tokenizer(" " * bool(n) + word).input_ids for n, word in enumerate(TEXTS[0].split())]
    ids, seen, costs, contexts = [token for piece in pieces for token in piece], 0, [], []
    for place, token in enumerate(ids):
        seen = overlap if seen == window else seen
        p = oracle.distributions(tiny, [tokenizer.bos_token_id, *ids[place - seen : place]])
        costs.append(-np.log(p[-1, token]))
        contexts.append(seen)
        seen += 1
    first = np.cumsum([0, *map(len, pieces)])[:-1]
    assert_allclose(table["raw"], np.add.reduceat(costs, first), atol=1e-4)
    assert table["context_tokens"].tolist() == np.array(contexts)[first].tolist()


def test_long_texts_and_large_batches_match_a_direct_pass(tiny):
    rng = np.random.default_rng(0)
    words = np.array(TEXTS[2].split())
    shared = " ".join(rng.choice(words, 260))
    texts = [f"{shared} {' '.join(rng.choice(words, 70))}" for _ in range(3)]
    assert_matches_oracle(tiny, texts + [" ".join(rng.choice(words, 6)) for _ in range(25)])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=12), st.integers(1, 30)
)
def test_packing_keeps_every_sequence(sequences, size):
    found = {}
    for batch in pack([np.array(sequence) for sequence in sequences], size):
        for number, nodes in batch.nodes.items():
            assert batch.forest.path(nodes[-1]) == nodes.tolist()
            found[number] = batch.forest.tokens[nodes].tolist()
        prefixes = {
            tuple(sequences[n][: k + 1]) for n in batch.nodes for k in range(len(sequences[n]))
        }
        assert len(batch.forest) == len(prefixes)
    assert found == dict(enumerate(sequences))


def test_special_tokens_stay_text(gpt2):
    [tokens] = gpt2.vocabulary.encode_words(["<|endoftext|>"], ["space"])
    assert len(tokens) > 1 and gpt2.vocabulary.end not in tokens


def test_unusable_models_are_refused(save_tiny, tmp_path):
    with pytest.raises(gp.InputError, match="later words"):
        gp.load_model(save_tiny("bert"))
    with pytest.raises(gp.InputError, match=r"config\.json"):
        gp.load_model(str(tmp_path))
    folder = save_tiny("gpt2")
    torch.save({}, f"{folder}/pytorch_model.bin")
    tmp_path.joinpath(folder, "model.safetensors").unlink()
    with pytest.raises(gp.InputError, match="safetensors"):
        gp.load_model(folder)
