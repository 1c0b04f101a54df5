"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import gzip
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import gardenpath as gp
from gardenpath.predictors.registry import registered
from gardenpath.studies.study_file import read_study

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STORY = "The dog barked."


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The files that examples take for granted. All responses are simulated."""
    folder = tmp_path_factory.mktemp("samples")
    words = gp.demo(folder / "demo").words
    times = gp.read_table(folder / "demo/simulated_times.tsv")
    times = times.assign(rt=times["simulated_rt"], gaze_duration=times["simulated_rt"])
    first, second = (own["rt"].to_numpy() for _, own in list(times.groupby("participant"))[:2])
    gp.write_table(words.assign(RTfirstpass=first, N400=second / 99), folder / "words.tsv")
    sentences = gp.read_table(folder / "demo/sentences.tsv")["sentence"]
    for name in ("times.tsv", "times.csv"):
        gp.write_table(times[: 6 * len(words)], folder / name)
    for name in ("sentences.tsv", "simulated_times.tsv"):
        shutil.copy(folder / "demo" / name, folder)
    (folder / "essay.txt").write_text(" ".join(sentences[::2]))
    (folder / "sentences.txt").write_text("\n".join(sentences))
    (folder / "articles.txt.gz").write_bytes(gzip.compress(STORY.encode()))
    (folder / "story.txt").write_text(STORY)
    return folder


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_examples(page, samples, cli, tmp_path, request):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    blocks = BLOCK.findall(PAGES[page])
    code = "".join(block for kind, block in blocks if kind != "toml")
    if "data fetch" in code:
        request.getfixturevalue("data")
    if "story.wav" in code:
        if not shutil.which("espeak-ng"):
            pytest.skip("espeak-ng is not installed")
        subprocess.run(["espeak-ng", "-s", "130", "-w", "story.wav", STORY], check=True)
    for study in [block for kind, block in blocks if kind == "toml"][::-1]:
        (tmp_path / "study.toml").write_text(study)
        assert read_study(tmp_path / "study.toml").annotations
    names = {"gp": gp, "words": gp.read_table("words.tsv")}
    for kind, block in blocks:
        if kind == "python":
            exec(block, names)
        for line in block.replace("\\\n", "").splitlines() if kind == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            status, _, errors = cli(*arguments)
            assert (program, status) == ("gardenpath", 0), f"{line}\n{errors}"


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("page", "names"), [("docs/api.md", gp.__all__), ("docs/predictors.md", registered())]
)
def test_public_names_are_listed(page, names):
    assert {n for n in names if n[0] != "_"} <= set(re.findall(r"`(\w+)[`(]", PAGES[page]))
