import subprocess
import sys
from pathlib import Path

import pytest

import gardenpath as gp


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    gp.demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


def loaded_after(code):
    report = "import sys; print('', *sorted({'torch', 'pandas', 'matplotlib'} & set(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True
    )
    return done.stdout.splitlines()[-1].split()


def test_help_and_statistics_start_without_heavy_imports(demo):
    assert (
        loaded_after("from gardenpath.cli.main import app; app(['--help'], standalone_mode=False)")
        == []
    )
    words = str(demo / "words.tsv")
    job = f"import gardenpath as gp; gp.compare({words!r}, 'entropy', add='surprisal')"
    assert loaded_after(job + "; gp.annotate('A cat.', 'length')") == ["pandas"]


def test_the_program_leaves_quietly_after_running_a_model(tiny, write):
    program = [sys.executable, "-c", "from gardenpath.cli.main import main; main()"]
    job = ["annotate", write("a.txt", "A cat."), "-p", "surprisal", "--model", tiny]
    done = subprocess.run([*program, *job], capture_output=True, text=True, check=True)
    assert ("cat." in done.stdout, "leaked" in done.stderr) == (True, False)


@pytest.mark.parametrize(
    "command",
    [
        "annotate",
        "compare",
        "fmri",
        "predictors",
        "demo",
        "run",
        "reproduce",
        "data",
        "data list",
        "data fetch",
    ],
)
def test_every_command_has_an_example(cli, command):
    status, out, _ = cli(*command.split(), "--help")
    assert status == 0 and f"Example: gardenpath {command}" in out


def test_the_demo_shows_the_spike_and_recovers_the_simulated_effect(demo):
    assert (gp.read_table(demo / "spikes.tsv")["difference"] > 0).mean() > 0.8
    result = gp.load_result(demo)
    assert (result["comparisons"]["p_adjusted"] < 0.05).tolist() == [True, False]
    slope = result["coefficients"].set_index("term").loc["surprisal"]
    assert abs(slope["estimate"] - 3) < 3 * slope["se"]


def test_from_text_to_report(cli, demo, tiny):
    status, _, _ = cli(
        *("annotate", demo / "sentences.tsv", "--text-column", "sentence", "--model", tiny),
        *("--stimulus-column", "item,condition", "-o", "words.xlsx", "--report", "words.html"),
    )
    assert status == 0 and Path("words.html").exists()
    status, out, _ = cli(
        *(
            "compare",
            "words.xlsx",
            "--responses",
            demo / "simulated_times.tsv",
            "-r",
            "simulated_rt",
        ),
        *("--add", "surprisal", "--spillover", 1, "-o", "results"),
    )
    assert status == 0 and "protocol: default" in out
    names = "response candidate n r2_baseline r2_candidate delta_r2 delta_loglik low high p"
    assert " ".join(gp.read_table("results/comparisons.tsv")).startswith(names + " p_adjusted")
    assert "Pimentel &amp; Meister" in Path("results/report.html").read_text("utf-8")
    assert Path("results/figures/effect-sizes.svg").read_text("utf-8").startswith("<svg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("annotate absent.txt -o out.tsv", "absent.txt"),
        ("annotate a.csv -o out.doc", ".parquet"),
        ("annotate a.csv -p length -o a.csv", "also an input"),
        ("annotate a.csv -p length --unit bans -o out.tsv", "bits, nats"),
        ("annotate a.csv --word-column wrd -o out.tsv", "Did you mean 'word'"),
        ("annotate a.csv -p surprisal --device abacus -o out.tsv", "--device"),
        ("compare a.csv -r rt --add word -o out", "row 3"),
        ("reproduce nothing -o out", "reading"),
        ("run a.csv -o out", "TOML"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, write, tmp_path, arguments, message):
    write("a.csv", "word,rt\nA,300\ncat,31O\n")
    status, _, error = cli(*arguments.split())
    assert status == 2 and message in error
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_study_file_gives_what_the_calls_give(cli, demo):
    study = demo / "study.toml"
    study.write_text(
        '[stimuli]\npath = "sentences.tsv"\ntext_column = "sentence"\n'
        'stimulus_column = "item,condition"\n'
        '[annotate]\npredictors = ["length", "frequency", "position", "surprisal", "entropy"]\n'
        '[[compare]]\nname = "main"\nresponses_file = "simulated_times.tsv"\n'
        'responses = "simulated_rt"\n'
        'add = ["surprisal", "entropy"]\nspillover = 1\ncluster = "item"\n'
    )
    assert cli("run", study, "-o", "out")[0] == 0
    assert Path("out/main/comparisons.tsv").read_text() == (demo / "comparisons.tsv").read_text()
    for fault, message in (
        ("spilover = 1", "Did you mean 'spillover'"),
        ('spillover = "1"', "cannot be"),
    ):
        broken = demo / "broken.toml"
        broken.write_text(study.read_text().replace("spillover = 1", fault))
        status, _, error = cli("run", broken, "-o", "other")
        assert status == 2 and message in error


def test_output_never_replaces_an_input(cli, write):
    words = write("words.tsv", "word\nA\ncat\n")
    study = write(
        "study.toml", '[stimuli]\npath = "words.tsv"\n[annotate]\npredictors = ["length"]'
    )
    status, _, error = cli("run", study, "-o", ".")
    assert status == 2 and "replace the input" in error and words.read_text() == "word\nA\ncat\n"
    assert cli("run", study)[0] == 0 and Path("study-results/report.html").exists()


def test_an_empty_text_gives_no_rows(cli, write):
    assert cli("annotate", write("a.txt", ""), "-o", "a.csv", "--report", "a.html")[0] == 0
    assert gp.read_table("a.csv").empty


def test_the_demo_report_in_a_browser(demo, open_page):
    page = open_page(demo / "report.html")
    assert "simulated" in page.locator("header .notice").inner_text()
    assert [
        figure.bounding_box()["height"] > 80 for figure in page.locator("figure svg").all()
    ] == [True] * 6
    word = page.locator(".texts p span", has_text="wilted").first
    word.hover()
    value = gp.read_table(demo / "words.tsv").query("word == 'wilted'")["surprisal"].iloc[0]
    assert f"surprisal: {value:.4g} bits" in page.locator("#tip").inner_text()
    shade = word.get_attribute("style")
    page.select_option("select", "length")
    assert word.get_attribute("style") != shade
    with page.expect_download() as download:
        page.locator("button.save").first.click()
    assert Path(download.value.path()).read_text("utf-8").startswith("<svg")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_users_text_stays_text_in_a_report(demo, tmp_path, open_page):
    markup, name = "<script>alert(1)</script>", "</script><b>$x$"
    words = gp.read_table(demo / "words.tsv").rename(columns={"entropy": name})
    words.loc[0, "word"] = markup
    gp.write_report(
        [words, gp.compare(words, name, add="surprisal")], tmp_path / "a.html", title=markup
    )
    page = open_page(tmp_path / "a.html")
    assert (
        page.locator("h1").inner_text()
        == page.locator(".texts p span").first.inner_text()
        == markup
    )
    assert page.locator("b").count() == 0
    assert page.locator("svg text", has_text=name).count() > 0
