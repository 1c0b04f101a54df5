import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

import gardenpath as gp
from gardenpath.datasets.catalogue import DATASETS
from gardenpath.datasets.dataset import Dataset, Upstream

CONTENT = b"word,rt\nNone,300\n"


@pytest.fixture
def served(tmp_path, write, monkeypatch):
    """Declare a data set whose one file is on a loopback server."""
    source = write("upstream.csv", CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
    monkeypatch.delenv("GARDENPATH_DATA", raising=False)
    monkeypatch.setenv("GARDENPATH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url = f"http://127.0.0.1:{server.server_port}/upstream.csv"
    dataset = Dataset(
        *("toy", "A toy", "Nobody", "CC0", "local"),
        parts={"words": lambda data: gp.read_table(data.file("a.csv"))},
        files={"a.csv": Upstream(url, hashlib.sha256(CONTENT).hexdigest())},
    )
    monkeypatch.setitem(DATASETS, "toy", dataset)
    yield source
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_converted(served, cli):
    assert cli("data", "fetch", "toy", "-o", "out")[0] == 0
    assert gp.read_table("out/words.tsv").to_numpy().tolist() == [["None", 300]]
    served.unlink()
    assert len(gp.load_data("toy")) == 1


def test_a_changed_or_absent_file_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(CONTENT + b"x,1\n")
    with pytest.raises(gp.InputError, match="checksum"):
        gp.load_data("toy")
    served.unlink()
    with pytest.raises(gp.InputError, match="GARDENPATH_DATA"):
        gp.load_data("toy")
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_a_local_copy_is_used_and_checked(served, tmp_path, monkeypatch):
    monkeypatch.setitem(DATASETS, "toy", replace(DATASETS["toy"], folder="."))
    monkeypatch.setenv("GARDENPATH_DATA", str(tmp_path))
    local = served.rename(tmp_path / "a.csv")
    assert len(gp.load_data("toy")) == 1
    local.write_bytes(b"word\n")
    with pytest.raises(gp.InputError, match="checksum"):
        gp.load_data("toy")


@pytest.mark.parametrize("dataset", DATASETS.values(), ids=list(DATASETS))
def test_declarations_match_the_manifests(data, dataset):
    folder = data / dataset.folder / ("gum_rst" if dataset.name == "gum" else "")
    rows = gp.read_table(folder / "MANIFEST.tsv", text=["commit"])
    published = dict(
        zip(
            rows["repository"] + "/" + rows["commit"] + "/" + rows["path"],
            rows["upstream_sha256"],
            strict=True,
        )
    )
    for url, sha256 in dataset.files.values():
        assert (
            not url or published[url.removeprefix("https://raw.githubusercontent.com/")] == sha256
        )
    assert len(gp.load_data(dataset.name))


@pytest.mark.parametrize(
    ("name", "part", "tidy"),
    [
        ("alice", "words", "words.tsv"),
        ("alice", "bold", "bold.tsv.gz"),
        ("alice", "confounds", "confounds.tsv.gz"),
        ("pieman", "words", "words.tsv"),
    ],
)
def test_conversions_match_the_tidy_copies(data, name, part, tidy):
    ours, theirs = gp.load_data(name, part), gp.read_table(data / DATASETS[name].folder / tidy)
    theirs = theirs[ours.columns].astype(ours.dtypes)
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)
