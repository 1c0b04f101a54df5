"""A study with its files and models found: the calls that it stands for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.analyses.prediction import predict
from gardenpath.core import cache, defaults, files
from gardenpath.core.errors import InputError
from gardenpath.core.result import Result, load_result
from gardenpath.core.stimulus import Stimuli
from gardenpath.parsers.store import segmenter
from gardenpath.predictors.annotation import annotate, fingerprints
from gardenpath.responses.reader import read_responses
from gardenpath.speech.audio import EXTENSIONS
from gardenpath.speech.reading import read_inputs
from gardenpath.stimuli.reader import read_stimuli
from gardenpath.studies import record
from gardenpath.studies.inputs import Inputs, Public, loaded
from gardenpath.studies.kinds import KINDS
from gardenpath.studies.preflight import check_columns
from gardenpath.studies.sections import Options, Section, option_types
from gardenpath.studies.study_file import Analysis, Annotation, read_study


class Plan:
    """``seed`` replaces the file's seeds, and ``pinned`` gives models their revisions."""

    def __init__(
        self, path: Path, seed: int | None, pinned: dict[str, str], *, is_nested: bool = False
    ) -> None:
        self.study, self._seed = read_study(path), seed
        self.inputs = Inputs(self.study.path.parent, pinned)
        self._options: dict[Section, Options] = {}
        self._nested: dict[Path, Plan] = {}
        self._parsers: dict[str, str] = {}
        for annotation in self.study.annotations:
            self._locate(annotation)
            for section in (analysis.section for analysis in annotation.analyses):
                kind = KINDS[section.kind]
                options = self._options[section] = self.inputs.located(section, kind.files)
                if "seed" in option_types(kind.function):
                    options["seed"] = options.get("seed", 0) if seed is None else seed
                if (fitted := options.get("fitted")) and files.extension(fitted) == ".toml":
                    if is_nested:
                        raise InputError(
                            f"{section.place('fitted')}: a fitted study cannot name another."
                        )
                    self._nested[fitted] = Plan(fitted, seed, pinned, is_nested=True)

    def _locate(self, annotation: Annotation) -> None:
        section = annotation.annotate
        options: Options = section.options | {"predictors": self.inputs.predictors(section)}
        options["seed"] = options.get("seed", 0) if self._seed is None else self._seed
        if "model" in options:
            with section.blamed("model"):
                options["model"] = self.inputs.model(options["model"])
        self._options[section] = options
        shared: Options = {
            "model": defaults.MODEL,
            "language": options.get("language", "en"),
            "seed": 0,
        }
        for text, predictor in zip(
            section.options["predictors"], options["predictors"], strict=True
        ):
            with section.blamed("predictors", text):
                predictor.columns()
                [[*_, identity]] = fingerprints(predictor, **shared)
            if revision := identity and identity["inputs"].get("parser"):
                self._parsers[text] = revision
        if stimuli := annotation.stimuli:
            own = self._options[stimuli] = self.inputs.located(
                stimuli, ("path", "transcript", "trees")
            )
            own |= {
                key: [own[key]]
                for key in ("path", "transcript", "trees")
                if isinstance(own.get(key), Path)
            }
            with stimuli.blamed("data" if "data" in own else "aligner"):
                if "data" in own:
                    own["data"] = Public(own["data"], own.pop("part", None))
                elif any(files.extension(path) in EXTENSIONS for path in own["path"]):
                    own["aligner"] = self.inputs.model(own.get("aligner", defaults.ALIGNER))

    @cached_property
    def record(self) -> record.Record:
        """All that the numbers depend on. Public data sets have checksums of their own."""
        path, named = self.study.path, {s: s.options.get("name", s.kind) for s in self._options}
        found: record.Record = {
            "versions": record.versions(),
            "seed": self._seed,
            "seeds": {named[s]: own["seed"] for s, own in self._options.items() if "seed" in own},
            "inputs": {"(the study)": files.checksum(path)} | self.inputs.checksums,
            "models": dict(self.inputs.revisions),
            "parsers": dict(self._parsers),
        }
        for nested, plan in self._nested.items():
            found["inputs"] |= {
                f"{nested.stem}: {n}": own for n, own in plan.record["inputs"].items()
            }
            for key in ("models", "parsers"):
                found[key] |= plan.record[key]
        return found

    def run(
        self, scheduler: str | None, progress: defaults.Progress | None
    ) -> tuple[dict[str, pd.DataFrame], dict[str, Result]]:
        """Return the word tables and the results, by name. All reading and checking comes first."""
        read: dict[str, Any] = {}

        def once(key: object, compute: Callable[[], Any]) -> Any:
            if repr(key) not in read:
                read[repr(key)] = compute()
            return read[repr(key)]

        ready = [(one, *self._prepare(one, once, progress)) for one in self.study.annotations]
        fits = {path: plan.run(scheduler, progress)[1] for path, plan in self._nested.items()}
        words, results = {}, {}
        for annotation, stimuli, prepared in ready:
            table = None
            if stimuli is not None:
                with annotation.annotate.blamed():
                    options = self._options[annotation.annotate]
                    table = words[annotation.name] = annotate(
                        stimuli, **options, scheduler=scheduler, progress=progress
                    )
            for analysis, options in zip(annotation.analyses, prepared, strict=True):
                with analysis.section.blamed():
                    own = (
                        _predicted(table, options.pop("fitted"), fits)
                        if "fitted" in options
                        else table
                    )
                    options |= {"scheduler": scheduler} if analysis.section.kind == "fmri" else {}
                    results[analysis.name] = self._analyse(
                        annotation, analysis, own, options | {"progress": progress}
                    )
        return words, results

    def _prepare(
        self, annotation: Annotation, once: Callable[..., Any], progress: defaults.Progress | None
    ) -> tuple[Stimuli | None, list[Options]]:
        stimuli, shared = None, self._options[annotation.annotate]
        if section := annotation.stimuli:
            with section.blamed():
                key = self._options[section], shared.get("language")
                stimuli = once(
                    key, partial(_stimuli, dict(self._options[section]), shared, progress)
                )
        prepared = []
        for section in (analysis.section for analysis in annotation.analyses):
            with section.blamed():
                own = {
                    key: value
                    for key, value in self._options[section].items()
                    if key not in ("name", "title")
                }
                own |= {
                    key: once(value, partial(loaded, value))
                    for key, value in own.items()
                    if isinstance(value, Public)
                }
                tables = [stimuli.rows] if stimuli else []
            if (file := own.pop("responses_file", None)) is not None:
                with section.blamed("responses"):
                    kind, key = (
                        own.get("response_kind", "auto"),
                        self._options[section]["responses_file"],
                    )
                    reader = partial(read_responses, file, own["responses"], kind=kind)
                    own["responses"] = once((key, own["responses"], kind), reader)
                    tables.append(own["responses"].rows)
            check_columns(section, tables, shared["predictors"])
            prepared.append(own)
        return stimuli, prepared

    def _analyse(
        self,
        annotation: Annotation,
        analysis: Analysis,
        words: pd.DataFrame | None,
        options: Options,
    ) -> Result:
        section, kind = analysis.section, KINDS[analysis.section.kind]
        key = {"kind": section.kind, "options": section.options, "seed": options.get("seed")}
        key["files"] = self.inputs.of(self._options[section])
        if kind.takes_words and words is not None:
            options["words"] = words
            cells = pd.util.hash_pandas_object(words).to_numpy().tobytes().hex()
            key["words"] = cache.digest([list(words), cells, words.attrs])
        keeps = self._options[annotation.annotate].get("cache", True)
        result = record.kept_result(key if keeps else None, partial(kind.function, **options))
        choices = ", ".join(f"{axis} = {choice}" for axis, choice in analysis.choices.items())
        title = str(section.options.get("title", section.options["name"])) + f" ({choices})" * bool(
            choices
        )
        return replace(result, settings=result.settings | {"title": title})


def _stimuli(options: Options, shared: Options, progress: defaults.Progress | None) -> Stimuli:
    aligning = {"model": options.pop("aligner", defaults.ALIGNER), "progress": progress}
    aligning |= {key: shared[key] for key in ("device", "cache") if key in shared}
    options["segment"] = segmenter(shared.get("language", "en"))
    if "data" in options:
        return read_stimuli(loaded(options.pop("data")), **options)
    return read_inputs(options.pop("path"), options.pop("transcript", ()), aligning, **options)


def _predicted(words: Any, fitted: Path, fits: dict[Path, dict[str, Result]]) -> pd.DataFrame:
    for result in fits[fitted].values() if fitted in fits else [load_result(fitted)]:
        words = predict(result, words) if result.kind == "compare" else words
    return words
