"""Regions, with each target added to the controls by itself. For variants of one predictor."""

import pandas as pd

from gardenpath.analyses.fmri.calibrated import calibrated_contrast, calibrated_effects
from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.listeners import Listeners
from gardenpath.analyses.fmri.plan import Plan
from gardenpath.analyses.fmri.regions import ROTATIONS, listen
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.core.defaults import ALL_REGIONS, Progress
from gardenpath.core.errors import InputError
from gardenpath.core.result import Result
from gardenpath.responses.atlas import Regions
from gardenpath.responses.scans import Run


def analyse_separately(
    runs: list[Run], regions: Regions, timeline: Timeline, plan: Plan, progress: Progress | None
) -> Result:
    if plan.published or not plan.targets:
        raise InputError("--separately needs --add, and has only the default protocol.")
    for target in plan.targets:
        timeline.check_separable([*plan.controls, target])
    listeners, group = listen(runs, regions, timeline, progress, plan.scheduler)
    names, effects = regions.table["region"], []
    base = group.held_out_r2(listeners.sums, plan.controls)
    for done, target in enumerate(plan.targets):
        if progress:
            progress("Testing predictors", done, len(plan.targets))
        terms = [*plan.controls, target]
        values = calibrated_effects(listeners, group, terms, [target])
        gain = group.held_out_r2(listeners.sums, terms) - base
        own = {name: column[:, 0] for name, column in values.items()}
        effects.append(pd.DataFrame({"region": names, "term": target, "delta_r2": gain, **own}))
    tables = {"effects": pd.concat(effects, ignore_index=True)}
    tables["contrasts"] = pd.concat(
        [
            pd.DataFrame(columns=["region", "first", "second"]),
            *(_contrast(pair, plan, listeners, group, names) for pair in plan.contrasts),
        ],
        ignore_index=True,
    )
    return Result("fmri_separate", tables, settings={"rotations": ROTATIONS})


def _contrast(
    pair: tuple[str, str], plan: Plan, listeners: Listeners, group: Group, names: pd.Series
) -> pd.DataFrame:
    first, second = (plan.members[name] for name in pair)
    shared = [term for term in plan.controls if term not in first + second]
    values = calibrated_contrast(first, second, shared, listeners, group)
    return pd.DataFrame(
        {"region": [*names, ALL_REGIONS], "first": pair[0], "second": pair[1], **values}
    )
