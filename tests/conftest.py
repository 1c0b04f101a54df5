import os
import shutil
from pathlib import Path

import pytest

import gardenpath as gp
from gardenpath.cli.main import main


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GARDENPATH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("GARDENPATH_DATA"):
        pytest.skip("GARDENPATH_DATA is not set")
    return Path(os.environ["GARDENPATH_DATA"])


@pytest.fixture(scope="session")
def gpt2():
    return gp.load_model("openai-community/gpt2", device="cpu")


@pytest.fixture(scope="session")
def save_tiny(tmp_path_factory):
    """Save a model of some architecture with random weights and GPT-2's tokeniser."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")

    def save(kind, tokenizer=tokenizer, **settings):
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        # More rows than tokens, as in models whose output matrix is padded.
        common = {
            "vocab_size": len(tokenizer) + 47,
            "intermediate_size": 32,
            "initializer_range": 0.3,
        }
        config = transformers.AutoConfig.for_model(kind, **sizes, **common, **settings)
        folder = tmp_path_factory.mktemp(kind)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny(save_tiny):
    return save_tiny("gpt2")


@pytest.fixture(scope="session")
def toy(save_tiny):
    from toys import toy_tokenizer

    return save_tiny("gpt2", toy_tokenizer(), n_positions=256, bos_token_id=0, eos_token_id=0)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the program in a scratch folder; return its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as found:
        yield found


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser):
    """Open a report, and afterwards check that it raised no error and fetched nothing."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults
