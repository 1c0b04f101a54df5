"""Word-by-word predictors from text or speech, tested against human data."""

import importlib
from typing import TYPE_CHECKING, Any

from gardenpath.core.version import __version__

if TYPE_CHECKING:
    from gardenpath.analyses.comparison import compare
    from gardenpath.analyses.conditions import condition_effects
    from gardenpath.analyses.fmri.analysis import fmri
    from gardenpath.core.errors import InputError
    from gardenpath.core.result import Result, load_result
    from gardenpath.core.tables import read_table, write_table
    from gardenpath.datasets.catalogue import fetch_data, list_data, load_data
    from gardenpath.grammar.conllu import read_conllu, write_conllu
    from gardenpath.lm.model import load_model
    from gardenpath.parsers.store import segmenter
    from gardenpath.parsers.treebanks import evaluate, train
    from gardenpath.predictors.annotation import annotate
    from gardenpath.predictors.characters import character_surprisal
    from gardenpath.predictors.generalised import generalised_surprisal
    from gardenpath.predictors.registry import list_predictors
    from gardenpath.predictors.trees import parse
    from gardenpath.report.page import write_report, write_results
    from gardenpath.responses.reader import read_reading_times, read_responses
    from gardenpath.stimuli.reader import read_stimuli, read_stimulus
    from gardenpath.studies.demo import demo
    from gardenpath.studies.reproductions import reproduce
    from gardenpath.studies.study import run_study

# Names resolve on first use, so that the command line starts without pandas or torch.
_HOMES = {
    "analyses.comparison": ["compare"],
    "analyses.conditions": ["condition_effects"],
    "analyses.fmri.analysis": ["fmri"],
    "core.errors": ["InputError"],
    "core.result": ["Result", "load_result"],
    "core.tables": ["read_table", "write_table"],
    "datasets.catalogue": ["fetch_data", "list_data", "load_data"],
    "lm.model": ["load_model"],
    "grammar.conllu": ["read_conllu", "write_conllu"],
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
    "InputError",
    "Result",
    "__version__",
    "annotate",
    "character_surprisal",
    "compare",
    "condition_effects",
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
    "parse",
    "read_conllu",
    "read_reading_times",
    "read_responses",
    "read_stimuli",
    "read_stimulus",
    "read_table",
    "reproduce",
    "run_study",
    "segmenter",
    "train",
    "write_conllu",
    "write_report",
    "write_results",
    "write_table",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
