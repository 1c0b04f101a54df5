"""Forced alignment, on made-up frames, real speech and synthesised speech."""

import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.speech.aligner import aligned

LETTERS = {letter: n for n, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ'", 2)}
MODEL = SimpleNamespace(letters=LETTERS, blank=0, space=1, step=0.02)


def frames_of(spoken):
    """Return windows of frames that spell the words, and each word's first and last letter."""
    heard, spans = [0] * 10, []
    for word in spoken.upper().split():
        start = len(heard)
        heard += [symbol for letter in word for symbol in (LETTERS[letter], 0)]
        spans.append((start * 0.02, (len(heard) - 1) * 0.02))
        heard += [1, 0, 0]
    scores = np.where(np.eye(29, dtype=bool)[heard], -0.01, -12.0)
    return [
        (scores[n : n + 750], np.zeros(len(scores[n : n + 750]))) for n in range(0, len(heard), 750)
    ], np.array(spans)


def test_a_long_transcript_with_slips_keeps_its_place():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklm"), rng.integers(2, 8))) for _ in range(1500)]
    spoken = [*words[:400], "quux", "zzz", *words[400:900], *words[903:]]
    frames, spans = frames_of(" ".join(spoken))
    times = aligned(words, MODEL, frames)
    assert np.isnan(times[900:903]).all()
    found, spans = np.delete(times, [900, 901, 902], 0), np.delete(spans, [400, 401], 0)
    assert (found[:, 0] <= spans[:, 0] + 1e-9).all()
    assert (found[:, 1] >= spans[:, 1] - 1e-9).all()
    assert np.abs(found[:, :2] - spans).max() < 0.25
    assert (found[:, 2] > 0.95).all()


def test_numerals_signs_and_hyphens_get_times():
    frames, spans = frames_of("on may fifth nineteen ninety zoe paid ten dollars and well known")
    words = ["On", "May", "5,", "1990", "—", "Zoë", "paid", "$10", "&", "“well-known”."]
    times = aligned(words, MODEL, frames)
    assert np.isnan(times[4]).all()
    firsts, lasts = [0, 1, 2, 3, 5, 6, 7, 9, 10], [0, 1, 2, 4, 5, 6, 8, 9, 11]
    assert_allclose(
        np.delete(times, 4, 0)[1:-1, :2],
        np.column_stack([spans[firsts, 0], spans[lasts, 1]])[1:-1],
        atol=0.05,
    )


def test_alice_agrees_with_the_published_alignment(data, cli, write):
    folder = data / "brain/alice_audio"
    audio, published = (
        folder / "DownTheRabbitHoleFinal_SoundFile12.wav",
        gp.read_table(folder / "words.tsv"),
    )
    transcript = write("alice.txt", " ".join(published["word"]))
    assert cli("align", audio, "--transcript", transcript, "-o", "a.TextGrid")[0] == 0
    words = gp.align(audio, transcript)
    assert list(words["word"]) == list(published["word"])
    assert np.nanmedian((words[["onset", "offset"]] - published[["onset", "offset"]]).abs()) < 0.04
    assert_allclose(gp.read_stimulus("a.TextGrid").onsets, words["onset"].dropna())
    status, _, message = cli(
        "align", write("no.wav", "text"), "--transcript", transcript, "-o", "a.tsv"
    )
    assert (status, "not readable audio" in message) == (2, True)


STORY = """In 1912 a small ferry left the harbour before dawn. The captain, who had never seen fog
so thick, told the boy to ring the bell. Nobody answered. While the gulls followed, the cook baked
bread and sang an old song about the sea. They found the island at last. The people that lived
there were glad, because the boat brought letters from their children. Rain fell. After the long
day was over, the tired boy slept on a pile of ropes near the warm stove. He dreamed of whales.
In the morning the wind had turned, and the captain wanted to leave at once. A woman came down to
the shore with a basket of eggs. She asked whether they could carry her brother to the doctor, since
his leg would not heal. They agreed. The man lay on the deck and counted clouds. When the engine
stopped, everyone looked at the cook, who knew more about machines than about soup. He cleaned a
pipe, kicked it twice, and smiled. The engine coughed and started again. By noon they could see the
red roofs of the town, the church on the hill, and a crowd that was waiting by the water. Somebody
had heard the bell after all. The boy, whose arm still hurt, was given a coin and a pear. He ate
the pear slowly. He kept the coin until he was a captain himself."""
STUDY = """
[stimuli]
path = "story.wav"
transcript = "story.txt"

[annotate]
predictors = ["surprisal", "cfg", "ccg", "dlt", "syntactic_surprisal:k=1"]

[[fmri]]
name = "listening"
bold = "bold.tsv"
audio = "story.wav"
controls = ["wordrate", "rms"]
add = ["surprisal", "cfg_bottom_up", "ccg_revealing", "dlt_integration", "syntactic_surprisal_k1"]
separately = true
high_pass = 0
"""


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_one_study_goes_from_a_recording_to_an_fmri_report(write, tmp_path):
    """The speech is synthesised, and the scans are simulated with an effect of surprisal."""
    from nilearn.glm.first_level import compute_regressor

    story = write("story.txt", STORY)
    subprocess.run(
        ["espeak-ng", "-s", "165", "-f", story, "-w", tmp_path / "story.wav"], check=True
    )
    words = gp.annotate(gp.align(tmp_path / "story.wav", story), "surprisal")
    assert words["onset"].notna().all()
    assert words["onset"].is_monotonic_increasing
    times = np.arange(0, words["offset"].max() + 4, 0.5)
    events = words["offset"], np.zeros(len(words)), words["surprisal"] - words["surprisal"].mean()
    effect, rng = compute_regressor(events, "spm", times)[0][:, 0], np.random.default_rng(0)
    pd.concat(
        pd.DataFrame(
            {
                "subject": person,
                "time": times,
                "planted": effect / effect.std() + noise[0],
                "null": noise[1],
            }
        )
        for person, noise in enumerate(rng.normal(size=(8, 2, len(times))))
    ).to_csv(tmp_path / "bold.tsv", index=False)
    effects = gp.run_study(write("study.toml", STUDY), tmp_path / "out").results["listening"][
        "effects"
    ]
    reliable = effects[effects["reliable"]]
    assert ("planted", "surprisal") in set(zip(reliable["region"], reliable["term"], strict=True))
    assert "null" not in set(reliable["region"])
    assert "wav2vec2" in (tmp_path / "out/record.json").read_text()
