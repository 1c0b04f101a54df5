import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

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
    dataset = Dataset(
        *("toy", "A toy", "Nobody", "CC0", "local", f"http://127.0.0.1:{server.server_port}"),
        files=(Upstream("a.csv", "upstream.csv", hashlib.sha256(CONTENT).hexdigest()),),
        convert=lambda paths: {"words": gp.read_table(paths["a.csv"])},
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
    manifest = gp.read_table(data / dataset.folder / "MANIFEST.tsv", text=["commit"]).set_index(
        "file"
    )
    for file in dataset.files:
        row = manifest.loc[file.name]
        assert dataset.url.endswith(f"{row['repository']}/{row['commit']}")
        assert (file.path, file.sha256) == (row["path"], row["upstream_sha256"])
    assert len(gp.load_data(dataset.name))
