import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.core.alignment import align
from gardenpath.stimuli import sentences


def grid(*tiers):
    """A short-format TextGrid whose intervals last a second each."""
    length = max(len(labels) for _, labels in tiers)
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    text += f"0\n{length}\n<exists>\n{len(tiers)}\n"
    for name, labels in tiers:
        text += f'"IntervalTier"\n"{name}"\n0\n{length}\n{len(labels)}\n'
        text += "".join(f'{n}\n{n + 1}\n"{label}"\n' for n, label in enumerate(labels))
    return text


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee met J. R. Smith.| They left at 5 p.m. and ate.| Was it No. 9?| Yes!",
        '"Stop!" she said.| “Why?”| He shrugged.',
        'He said " Go . "| Then he left .| it rained .',
        "我们 走 。| 他 来 了 。",
    ],
)
def test_sentences_from_punctuation(marked):
    expected = [n for n, part in enumerate(marked.split("|"), 1) for _ in part.split()]
    assert sentences.from_punctuation(marked.replace("|", "").split()).tolist() == expected


def test_a_transcript_is_cut_at_pauses_and_is_never_one_sentence():
    onsets = np.arange(300) * 0.3 + (np.arange(300) >= 20)
    table = pd.DataFrame({"word": "la", "onset": onsets, "offset": onsets + 0.3})
    sizes = gp.annotate(table, "length")["sentence_index"].value_counts()
    assert sizes[1] == 20 and sizes.max() <= sentences.LONGEST_SENTENCE


def test_lines_and_several_files(write):
    first, second = write("a.txt", "One two.\n\nThree.\n"), write("b.txt", "Four.")
    assert [text.id for text in gp.read_stimuli([first, second]).texts] == ["a", "b"]
    rows = gp.read_stimuli(first, lines=True).rows
    assert rows.to_numpy().tolist() == [["1", 1, "One"], ["1", 2, "two."], ["2", 1, "Three."]]
    assert gp.annotate(gp.read_stimuli(write("empty.txt", " \n")), ["length", "surprisal"]).empty


def test_rows_become_the_text_that_a_reader_saw():
    words = [
        "“",
        "I",
        "did",
        "n't",
        "(",
        "really",
        ")",
        ",",
        "”",
        "she",
        "said",
        "—",
        '"',
        "no",
        '"',
        ".",
    ]
    [text] = gp.read_stimuli(pd.DataFrame({"word": words})).texts
    assert (text.text, text.words) == ('“I didn\'t (really),” she said — "no".', words)


def test_word_rows_keep_their_order_and_may_repeat(write):
    path = write(
        "a.csv", "Subject,Item,Zone,Word\n1,a,10,last\n1,b,1,Other\n1,a,9,The\n2,a,10,last\n"
    )
    stimuli = gp.read_stimuli(path)
    assert [text.text for text in stimuli.texts] == ["The last", "Other"]
    table = gp.annotate(stimuli, "length")
    assert list(table)[:7] == [
        "Subject",
        "Item",
        "Zone",
        "Word",
        "stimulus_id",
        "word_index",
        "word",
    ]
    assert table[["word_index", "length"]].to_numpy().tolist() == [[2, 4], [1, 5], [1, 3], [2, 4]]


def test_a_table_saved_as_text_brings_its_own_sentences(write):
    path = write("a.txt", "Word\tSentence\nwe\t1\nleft\t1\nit\t2\nrained\t2\n")
    assert gp.annotate(path, "position")["position"].tolist() == [1, 2, 1, 2]


def test_texts_that_cannot_be_told_apart_are_refused():
    table = pd.DataFrame(
        {"item": 1, "cond": list("aabb"), "zone": [1, 2, 1, 2], "word": ["A", "cat", "A", "dog"]}
    )
    with pytest.raises(gp.InputError, match="--stimulus-column"):
        gp.read_stimuli(table)
    with pytest.raises(gp.InputError, match="'cat' in one and 'dog'"):
        gp.read_stimuli(table, stimulus_column="item")
    assert [t.text for t in gp.read_stimuli(table, stimulus_column="item,cond").texts] == [
        "A cat",
        "A dog",
    ]


def test_context_rows_that_extend_one_another_form_a_stimulus():
    rows = [
        ("The cat", "sat."),
        ("The", "cat"),
        ("The", "catfish"),
        ("", "A"),
        ("The cat", "ran off."),
    ]
    stimuli = gp.read_stimuli(
        pd.DataFrame(rows, columns=["before", "word"]), context_column="before"
    )
    assert [text.text for text in stimuli.texts] == [
        "The cat sat.",
        "The catfish",
        "A",
        "The cat ran off.",
    ]
    assert stimuli.rows["stimulus_id"].tolist() == ["1", "1", "2", "3", "4"]
    assert stimuli.rows["word_index"].tolist() == [3, 2, 2, 1, 3]


def test_text_rows_repeat_their_columns_and_lose_none():
    table = pd.DataFrame({"word": ["b", "c"], "Sentence": ["a b", "c"]})
    rows = gp.read_stimuli(table, text_column="sentence").rows
    assert rows[["word_input", "stimulus_id", "word"]].to_numpy().tolist() == [
        ["b", "1", "a"],
        ["b", "1", "b"],
        ["c", "2", "c"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("我们昨天在书店买了三本很有意思的书。", "one word a row"), ("x" * 1001, "1,000")],
    ids=range(2),
)
def test_text_without_findable_words_is_refused(write, text, message):
    with pytest.raises(gp.InputError, match=message):
        gp.read_stimuli(write("a.txt", text))


def test_textgrid_tiers(write):
    path = write("a.TextGrid", grid(("Ann", ["hi", "sp"]), ("Bob", ["", "yo"])))
    with pytest.raises(gp.InputError, match="'Ann', 'Bob'"):
        gp.read_stimulus(path)
    assert gp.read_stimulus(path, tier="bob").words == ["yo"]


def test_transcript_gives_the_spelling_and_reports_what_was_not_spoken(write, caplog):
    path = write(
        "a.TextGrid", grid(("words", ["we", "'ll", "um", "pay", "twenty", "one", "for", "colour"]))
    )
    stimulus = gp.read_stimulus(path, transcript=write("a.txt", "We’ll pay 21 for the color."))
    assert stimulus.words == ["We’ll", "pay", "21", "for", "the", "color."]
    assert_allclose(stimulus.onsets, [0, 3, 4, 6, np.nan, 7])
    assert_allclose(stimulus.offsets, [2, 4, 6, 7, np.nan, 8])
    assert "'the' (word 5)" in caplog.text and "'um'" in caplog.text
    with pytest.raises(gp.InputError, match="belong together"):
        gp.read_stimulus(path, transcript=write("b.txt", "Something else entirely."))


def test_alignment_recovers_any_splitting_of_words():
    rng = np.random.default_rng(0)
    words = [f"{'abcdefgh'[n % 8]}{n}{'stuvwxyz'[n % 7]}" for n in range(200)]
    cuts = rng.integers(0, 3, len(words))
    parts = [
        [word[:cut], word[cut:]] if cut else [word] for word, cut in zip(words, cuts, strict=True)
    ]
    ends = np.cumsum([len(part) for part in parts])
    found = align(words, [unit.upper() for part in parts for unit in part])
    assert found.tolist() == np.column_stack([ends - 1 - (cuts > 0), ends - 1]).tolist()
