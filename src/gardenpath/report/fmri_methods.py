"""The methods paragraph of an fMRI analysis."""

from typing import Any

from gardenpath.core.result import Result
from gardenpath.report.methods import Methods, series

_SHAPES = {"spm": "SPM’s", "glover": "Glover’s"}


def describe_fmri(result: Result) -> Methods:
    methods, settings = Methods(), result.settings
    methods.describe_predictors(result.provenance)
    removed = [f"cosines with periods above {settings['high_pass']:g} s"] * bool(
        settings["high_pass"]
    )
    removed += [f"{len(settings['confounds'])} confound series"] * bool(settings["confounds"])
    methods.say(
        f"Each word-level predictor was an impulse at the word’s offset, convolved with "
        f"{_SHAPES[settings['hrf']]} double-gamma response within each run, made orthogonal to the "
        f"word rate and standardised. In each run, {series(['the mean', *removed])} were removed "
        "from regressors and signal alike, and the signal was z-scored."
    )
    if result.kind == "fmri_regions":
        _regions(methods, result)
    else:
        _voxels(methods, settings)
    return methods


def _rotation_test(settings: dict[str, Any], units: str) -> str:
    return (
        "A term was tested by rotating, over the words, what the other terms left of its values "
        f"(up to {settings['rotations']:,} rotations; word rate and sound were rotated in time), "
        "and "
        "comparing its partial correlation with the listeners’ mean series with the rotations’. "
        f"The largest statistic over {units} gave family-wise p-values. An effect was reliable if "
        "its family-wise p was below .05 and it held across participants."
    )


_CONTRAST_TEST = (
    "A contrast compared the two sides’ correlations with the mean series, beyond the other "
    "terms, and was tested by rotating the difference of the two fits in time."
)


def _regions(methods: Methods, result: Result) -> None:
    settings = result.settings
    each = " for each hemisphere" * (result["diagnostics"]["model"].nunique() > 1)
    methods.say(
        f"The terms {series(settings['controls'] + settings['targets'])} "
        f"entered one Bayesian linear model{each}, "
        "with uncorrelated random slopes for participants and regions "
        f"{methods.cite('stanojevic2023')}. Priors were N(0, 1) for the intercept, N(0, 2.5) for "
        "slopes, Exponential(1) for group SDs and half Student-t(3, 0, 2.5) for the residual SD. "
        f"It was fitted to {settings['train_scans']:,} scans ({settings['chains']} chains of "
        f"{settings['draws']:,} draws). A term’s ΔRMSE is the rise in "
        f"error on {settings['test_scans']:,} "
        "later scans when its regressor is rotated by half its length, "
        f"over {settings['rmse_draws']} draws."
    )
    if settings["protocol"] == "published":
        methods.say(
            "An effect was reliable if the 99% intervals of its slope "
            "and its ΔRMSE both excluded zero."
        )
        return
    methods.say("Reported slopes are least-squares estimates over all scans and participants.")
    methods.say(_rotation_test(settings, "regions"))
    methods.say(
        "The 99% intervals combine the spread of the rotations with that between participants."
    )
    if not result["contrasts"].empty:
        methods.say(_CONTRAST_TEST)


def _voxels(methods: Methods, settings: dict[str, Any]) -> None:
    methods.say(
        "For each participant and voxel, "
        "a linear model of the controls was compared with one that "
        f"added each of {series(settings['targets'])}, by the gain in r² on left-out runs, or on "
        f"left-out blocks of a single run {methods.cite('franzluebbers2024')}."
    )
    if settings["protocol"] == "published":
        methods.say(
            "Gains and their differences were tested by t-tests over participants; "
            "clusters of more "
            "than 25 voxels at p < .001, uncorrected, are reported."
        )
        return
    methods.say(_rotation_test(settings, "voxels"))
    if len(settings["maps"]) > len(settings["targets"]):
        methods.say(_CONTRAST_TEST)
