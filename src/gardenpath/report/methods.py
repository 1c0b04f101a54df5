"""A methods paragraph, written from what was recorded."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePath
from typing import Any

from gardenpath.core.result import Result
from gardenpath.report.blocks import MethodsText
from gardenpath.report.references import REFERENCES

_CONTEXTS = {
    "text": "the preceding words of its text",
    "sentence": "the preceding words of its sentence",
    "none": "no preceding words",
}

_DEFINING = ["variant", "similarity", "alpha", "embedding", "kind", "distance", "summary"]
_DEFINING += ["horizon_unit", "area", "space", "beam"]


def _parser(record: dict[str, Any]) -> str:
    kind = {"cfg": "span", "ccg": "chart"}.get(record["grammar"], "generative arc-hybrid")
    return (
        f"the {kind} parser {PurePath(record['parser']).name} "
        f"({record['grammar'].upper()}), on the encoder {record['encoder'].partition('@')[0]}"
    )


def series(items: Iterable[object]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


class Methods:
    """Sentences, and the references that they cite."""

    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._cited: set[str] = set()

    def block(self) -> MethodsText:
        references = sorted((REFERENCES[key].entry for key in self._cited), key=str.lower)
        return MethodsText(" ".join(self._sentences), references)

    def say(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def describe_predictors(self, provenance: dict[str, dict[str, Any]]) -> None:
        by_model: dict[str, list[str]] = {}
        # A predictor's columns are described together.
        runs = groupby(
            provenance, lambda c: (provenance[c]["predictor"], provenance[c]["settings"])
        )
        for (predictor, _), run in runs:
            names = [name for name in run if not name.endswith(("_se", "_flag"))]
            if predictor == "context_tokens" or not names:
                continue
            record = provenance[names[0]]
            column = series(names) if len(names) <= 4 else f"{names[0]} to {names[-1]}"
            subject = (
                f"The predictors {column} were" if names[1:] else f"The predictor “{column}” was"
            )
            self.say(self._definition(subject, record))
            if "aligner" in record:
                by_model.setdefault(f"the speech model {record['aligner']}", []).append(column)
            elif "model" in record:
                by_model.setdefault(self._model(record), []).append(column)
            elif "parser" in record:
                by_model.setdefault(_parser(record), []).append(column)
        for model, columns in by_model.items():
            self.say(f"Values of {series(columns)} came from {model}.")
        if versions := {record["gardenpath"] for record in provenance.values()}:
            self.say(f"Predictors were computed with gardenpath {series(versions)}.")

    def describe_comparison(self, result: Result) -> None:
        settings, table = result.settings, result["comparisons"]
        say, cluster = self.say, settings["cluster"]
        if settings.get("region"):
            say(
                "Each region’s times and predictors were summed over its words; frequency was "
                "averaged."
            )
        if settings["participants"] and not settings.get("random"):
            say(f"Each word’s responses were averaged over {settings['participants']} people.")
        if "ms" in settings["responses"].values():
            say("Empty, zero and negative reading times were excluded.")
        if settings["where"]:
            say(f"Only rows meeting the condition {settings['where']} were analysed.")
        candidates = [f"“{name}”" for name in settings["candidates"]]
        added = series(candidates) if len(candidates) <= 6 else f"{len(candidates)} candidates"
        sizes = " to ".join(f"{n:,}" for n in sorted({table["n"].min(), table["n"].max()}))
        if "curves" in result.tables:
            say("Curved terms were natural cubic splines with knots at quantiles.")
        if settings.get("random"):
            self._describe_mixed(result, added, sizes)
            return
        say(
            f"We compared a baseline linear model ({settings['baseline']}) with models that added "
            f"{added}{', one at a time' if candidates[1:] else ''}, fitted by ordinary least "
            f"squares to the same {sizes} words."
        )
        if steps := settings["spillover"]:
            words = "word" if steps == 1 else f"{steps} words"
            say(f"Each variable except position was also entered for the preceding {words}.")
        published = settings["protocol"] == "published"
        say(
            f"Gains in R² and in log-likelihood per word were measured on held-out words by "
            f"{settings['folds']}-fold cross-validation ({settings['repeats']} repeats), with "
            f"{'words assigned at random' if published else f'each {cluster} kept whole'}."
        )
        if published:
            say(
                f"Following the published protocol {self.cite('giulianelli2024')}, gains were "
                f"tested one-sidedly with {settings['flips']:,} sign flips of the folds’ "
                "differences; because repeated folds are dependent, these p-values are too small."
            )
        else:
            say(
                "To test a candidate, it and the response were both regressed on the baseline, "
                f"the product of their residuals was summed within each {cluster}, and the signs "
                f"of these sums were flipped at random (two-sided; 9,999 or more flips)."
            )
            if table["clusters"].min() < table["clusters"].max() or (
                cluster == "sentence" and table["clusters"].max() < 0.9 * settings["clusters"]
            ):
                say("Where both drifted over a text, neighbouring sentences were flipped together.")
        if len(table) > 1:
            say(f"P-values were adjusted over the {len(table)} tests {self.cite('holm1979')}.")
        say(f"The 95% intervals bootstrap the clusters ({settings['bootstrap_draws']:,} samples).")

    def _describe_mixed(self, result: Result, added: str, sizes: str) -> None:
        settings, say = result.settings, self.say
        kinds = {"gaussian": "linear", "binomial": "logistic (Laplace approximation)"}
        say(
            "We compared a baseline "
            f"{series({kinds[f]: 0 for f in settings['families'].values()})} "
            f"mixed model {self.cite('bates2015')}, with fixed effects {settings['baseline']} and "
            f"random effects {settings['random']}, with models that added {added}, fitted by "
            f"maximum likelihood to the same {sizes} measurements"
            f"{'; reported estimates are by REML' * settings['reml']}."
        )
        if settings["spillover"]:
            say(
                f"Word-level variables were also entered for {settings['spillover']} preceding "
                "words."
            )
        if settings["folds"] and settings["protocol"] != "published":
            say(
                "Each p-value is the larger of a likelihood-ratio test’s and that of a test that "
                f"flips the signs of the scores of each {settings['cluster']}."
            )
        else:
            say("P-values are from likelihood-ratio tests.")
        if settings["folds"]:
            say(
                f"Gains were measured by {settings['folds']}-fold cross-validation that kept each "
                f"{settings['cluster']} whole, with the variance parameters of the full fit; their "
                "95% intervals bootstrap the clusters."
            )
        if len(table := result["comparisons"]) > 1:
            say(f"P-values were adjusted over the {len(table)} tests {self.cite('holm1979')}.")

    def cite(self, *keys: str) -> str:
        self._cited.update(known := [key for key in keys if key in REFERENCES])
        return f"({'; '.join(REFERENCES[key].cited_as for key in known)})" if known else ""

    def _definition(self, subject: str, record: dict[str, Any]) -> str:
        settings, meaning = record["settings"], record["meaning"].rstrip(".")
        text = f"{subject} the {meaning[:1].lower()}{meaning[1:]}"
        if settings.get("within", "sentence") != "sentence":
            text = text.replace("its sentence", f"its {settings['within']}")
        if settings.get("punctuation") is False:
            text += ", less surrounding punctuation"
        if record["unit"] in ("bits", "nats"):
            text += f", in {record['unit']}"
        text = f"{text} {self.cite(*record['citations'])}".rstrip()
        if "floor" in record:
            source = PurePath(record["list"]).name
            if source == "wordfreq":
                source += f" {record['revision']} {self.cite('speer2022')}"
            text += f", taken from {source}; unlisted words were given {record['floor']:.2f}"
        if chosen := [f"{k}={settings[k]}" for k in _DEFINING if settings.get(k) is not None]:
            text += f", with {series(chosen)}"
        if sampler := record.get("sampler"):
            text += (
                f", from {sampler['samples']} samples of up to {sampler['length']} tokens "
                f"(seed {sampler['seed']})"
            )
        if settings.get("protocol") == "published":
            text += ", computed as in the authors’ code"
        elif settings.get("boundary") == "corrected":
            text += f", corrected for word boundaries {self.cite('oh2024', 'pimentel2024')}"
        elif settings.get("boundary") == "raw":
            text += ", with no word-boundary correction"
        return text + "."

    def _model(self, record: dict[str, Any]) -> str:
        settings, name = record["settings"], record["model"]
        revision = record["revision"].removeprefix("sha256:")[:7]
        if record["revision"].startswith("sha256:"):
            name = PurePath(name).name
        elif name.split("/")[-1].startswith("gpt2"):
            name += " " + self.cite("radford2019")
        context = _CONTEXTS.get(
            settings["context"], f"the preceding words of its {settings['context']}"
        )
        return (
            f"the language model {name}, revision {revision}, which saw for each word {context}"
            f"{'' if settings['start_token'] else ', without a start-of-text token'}"
            f"{', with quotation marks and dashes straightened' if settings['straighten'] else ''}"
            f" (in windows of {record['window']:,} tokens overlapping by {record['overlap']:,})"
        )
