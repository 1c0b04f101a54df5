"""Word-by-word predictors from text or speech, tested against human data."""

import importlib
from typing import TYPE_CHECKING, Any

from gardenpath.core.version import __version__

if TYPE_CHECKING:
    from gardenpath.analyses.comparison import compare
    from gardenpath.analyses.conditions import condition_effects
    from gardenpath.analyses.contours.analysis import contour
    from gardenpath.analyses.eyes.measures import measures
    from gardenpath.analyses.eyes.scanpath import scanpath
    from gardenpath.analyses.eyes.simulation import simulate_scanpaths
    from gardenpath.analyses.fmri.analysis import fmri
    from gardenpath.analyses.locality.analysis import locality
    from gardenpath.analyses.prediction import predict
    from gardenpath.core.cache import clear_cache, show_cache
    from gardenpath.core.errors import InputError
    from gardenpath.core.result import Result, load_result
    from gardenpath.core.tables import read_table, write_table
    from gardenpath.datasets.catalogue import fetch_data, list_data, load_data
    from gardenpath.grammar.ccg.conversion.treebank import convert_trees
    from gardenpath.grammar.conllu import read_conllu
    from gardenpath.grammar.writing import write_conllu, write_trees
    from gardenpath.lm.model import load_model
    from gardenpath.parsers.store import segmenter
    from gardenpath.parsers.treebanks import evaluate, train
    from gardenpath.predictors.annotation import annotate
    from gardenpath.predictors.characters import character_surprisal
    from gardenpath.predictors.corpus import annotate_corpus
    from gardenpath.predictors.generalised import generalised_surprisal
    from gardenpath.predictors.registry import list_predictors
    from gardenpath.predictors.trees import parse
    from gardenpath.report.page import write_report, write_results
    from gardenpath.responses.reader import read_reading_times, read_responses
    from gardenpath.responses.scanpaths import read_fixations
    from gardenpath.speech.alignment import align
    from gardenpath.stats.locality.automata import Automaton
    from gardenpath.stimuli.reader import read_stimuli, read_stimulus
    from gardenpath.stimuli.textgrid import write_textgrid
    from gardenpath.stimuli.trees import read_trees
    from gardenpath.studies.demo import demo
    from gardenpath.studies.reproductions import reproduce
    from gardenpath.studies.study import run_study

# Names resolve on first use, so that the command line starts without pandas or torch.
_HOMES = {
    "stimuli.textgrid": ["write_textgrid"],
    "core.cache": ["clear_cache", "show_cache"],
    "speech.alignment": ["align"],
    "predictors.corpus": ["annotate_corpus"],
    "stats.locality.automata": ["Automaton"],
    "analyses.locality.analysis": ["locality"],
    "analyses.contours.analysis": ["contour"],
    "responses.scanpaths": ["read_fixations"],
    "analyses.eyes.simulation": ["simulate_scanpaths"],
    "analyses.eyes.scanpath": ["scanpath"],
    "analyses.eyes.measures": ["measures"],
    "analyses.prediction": ["predict"],
    "stimuli.trees": ["read_trees"],
    "grammar.ccg.conversion.treebank": ["convert_trees"],
    "grammar.writing": ["write_conllu", "write_trees"],
    "analyses.comparison": ["compare"],
    "analyses.conditions": ["condition_effects"],
    "analyses.fmri.analysis": ["fmri"],
    "core.errors": ["InputError"],
    "core.result": ["Result", "load_result"],
    "core.tables": ["read_table", "write_table"],
    "datasets.catalogue": ["fetch_data", "list_data", "load_data"],
    "lm.model": ["load_model"],
    "grammar.conllu": ["read_conllu"],
    "parsers.store": ["segmenter"],
    "parsers.treebanks": ["evaluate", "train"],
    "predictors.generalised": ["generalised_surprisal"],
    "predictors.trees": ["parse"],
    "predictors.characters": ["character_surprisal"],
    "predictors.annotation": ["annotate"],
    "predictors.registry": ["list_predictors"],
    "report.page": ["write_report", "write_results"],
    "responses.reader": ["read_reading_times", "read_responses"],
    "stimuli.reader": ["read_stimuli", "read_stimulus"],
    "studies.demo": ["demo"],
    "studies.reproductions": ["reproduce"],
    "studies.study": ["run_study"],
}
__all__ = [
    "Automaton",
    "InputError",
    "Result",
    "__version__",
    "align",
    "annotate",
    "annotate_corpus",
    "character_surprisal",
    "clear_cache",
    "compare",
    "condition_effects",
    "contour",
    "convert_trees",
    "demo",
    "evaluate",
    "fetch_data",
    "fmri",
    "generalised_surprisal",
    "list_data",
    "list_predictors",
    "load_data",
    "load_model",
    "load_result",
    "locality",
    "measures",
    "parse",
    "predict",
    "read_conllu",
    "read_fixations",
    "read_reading_times",
    "read_responses",
    "read_stimuli",
    "read_stimulus",
    "read_table",
    "read_trees",
    "reproduce",
    "run_study",
    "scanpath",
    "segmenter",
    "show_cache",
    "simulate_scanpaths",
    "train",
    "write_conllu",
    "write_report",
    "write_results",
    "write_table",
    "write_textgrid",
    "write_trees",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
