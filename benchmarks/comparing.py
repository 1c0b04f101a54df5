"""130 candidates × 10 responses on de Varda et al.'s words, beside a statsmodels loop."""

import time

import numpy as np
import pandas as pd
import statsmodels.api as sm

import gardenpath as gp

RESPONSES = ["RTfirstfix", "RTfirstpass", "RTgopast", "self_paced_reading_time"]
RESPONSES += ["ELAN", "LAN", "N400", "EPNP", "P600", "PNP"]
BASELINE = ["Subtlex_log10", "length", "context_length"]
CANDIDATES = [f"simulated_{number}" for number in range(130)]
FOLDS, REPEATS = 10, 10


def table():
    words = gp.load_data("devarda2023")
    words = words[~words["word"].str.contains("[.,']")].dropna(subset=BASELINE)
    # Real surprisal under more and more noise, so that some tests need many flips.
    noise = np.random.default_rng(0).normal(size=(len(words), 130)) * np.linspace(1, 30, 130)
    simulated = pd.DataFrame(words[["s_GPT2"]].to_numpy() + noise, words.index, CANDIDATES)
    return words.join(simulated).assign(
        stimulus_id=words["sent_id"], word_index=words["context_length"]
    )


def statsmodels_loop(words, repeats):
    """Only the held-out fits, on arrays: no formulas, tests or intervals."""
    rng, sentence = np.random.default_rng(0), pd.factorize(words["sent_id"])[0]
    base = sm.add_constant(words[BASELINE].to_numpy(float))
    designs = [base] + [np.column_stack([base, words[name]]) for name in CANDIDATES]
    for _ in range(repeats):
        folds = rng.permutation(sentence.max() + 1)[sentence] % FOLDS
        for y in words[RESPONSES].to_numpy().T:
            for x in designs:
                for test in (folds == fold for fold in range(FOLDS)):
                    np.square(y[test] - sm.OLS(y[~test], x[~test]).fit().predict(x[test])).sum()


if __name__ == "__main__":
    words = table()
    start = time.perf_counter()
    gp.compare(words, RESPONSES, baseline=" + ".join(BASELINE), add=CANDIDATES)
    middle = time.perf_counter()
    statsmodels_loop(words, REPEATS)
    ours, theirs = middle - start, time.perf_counter() - middle
    print(f"gardenpath {ours:.2f} s; statsmodels {theirs:.1f} s; {theirs / ours:.0f}x")
