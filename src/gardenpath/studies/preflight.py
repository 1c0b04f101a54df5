"""Trying a study's formulas and columns before any model has run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.defaults import BASELINE
from gardenpath.core.keys import split_names
from gardenpath.predictors.base import Predictor
from gardenpath.stats import formulas, patterns
from gardenpath.stats.codings import Coded
from gardenpath.stats.expressions import Evaluator
from gardenpath.studies.sections import Section

_SAMPLE = 200
_ALWAYS = ("sentence_index", "context_tokens")
_BUILT_IN = {
    "fmri": ("wordrate", "rms", "f0", "pause", "sentence_end"),
    "scanpath": ("length", "duration"),
    "compare": ("region_words",),
}
_FORMULAS = {"compare": ("baseline", "add")}
_EXPRESSIONS = {"compare": ("responses", "where"), "contour": ("column", "isolated")}
_LISTS = {
    "fmri": ("add", "controls"),
    "scanpath": ("mark",),
    "contour": ("unit", "speaker", "group"),
    "conditions": ("condition", "critical", "item", "by"),
    "compare": ("region",),
}


def check_columns(
    section: Section, tables: Sequence[pd.DataFrame], predictors: Sequence[Predictor]
) -> None:
    """``tables`` are the stimuli's rows and any responses; the predictors' columns are made up."""
    names = [one.column_name(name) for one in predictors for name in one.columns()]
    names += [*_ALWAYS, *_BUILT_IN.get(section.kind, ())]
    table = pd.DataFrame(dict.fromkeys(names, np.linspace(1, 2, _SAMPLE)))
    for given in filter(len, tables):
        new = [name for name in given if not columns.find_columns(table, [name])]
        table = table.join(
            given[new]
            .iloc[np.linspace(0, len(given) - 1, _SAMPLE).astype(int)]
            .reset_index(drop=True)
        )
    known, options = list(map(str, table.columns)), {"baseline": BASELINE} | section.options
    for group in (_FORMULAS, _EXPRESSIONS, _LISTS):
        for key in filter(options.get, group.get(section.kind, ())):
            evaluate = Evaluator(table, key, lambda values, _: values)
            for text in [options[key]] if isinstance(options[key], str) else options[key]:
                with section.blamed(key, text):
                    expressions = [text]
                    if group is _FORMULAS:
                        written = patterns.candidates([text], known).values()
                        terms = (term for one in written for term in formulas.parse(one, key))
                        expressions = [
                            Coded.of(factor).expression for term in terms for factor in term
                        ]
                    elif group is _LISTS:
                        expressions = [
                            n
                            for one in split_names(text)
                            for n in patterns.columns_or_itself(one, known)
                        ]
                    for expression in expressions:
                        evaluate.column(expression) if expression in table else evaluate(expression)
    if random := options.get("random"):
        from gardenpath.stats.mixed.formula import random_effects

        with section.blamed("random"):
            random_effects(random, Evaluator(table, "random", lambda values, _: values))
