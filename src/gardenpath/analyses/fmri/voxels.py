"""The analysis of voxels: each target added to the controls by itself (Franzluebbers, 2023)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gardenpath.analyses.fmri.clusters import find_clusters
from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.plan import ALPHA, PEOPLE_FOR_A_T_TEST, Plan
from gardenpath.analyses.fmri.timeline import Timeline, cleaned
from gardenpath.analyses.fmri.voxel_fits import VoxelFits
from gardenpath.analyses.fmri.voxel_store import Brain, Spread, Sums
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError
from gardenpath.core.result import Result
from gardenpath.core.volume import Volume
from gardenpath.core.workers import mapped
from gardenpath.responses.scans import Regions, Run

ROTATIONS = 250
PUBLISHED_P, PUBLISHED_CLUSTER = 0.001, 26

Question = tuple[str, ...]
"""One target, or the two sides of a contrast."""


def analyse_voxels(
    runs: list[Run],
    timeline: Timeline,
    plan: Plan,
    *,
    mask: Volume | None,
    atlas: Regions | None,
    participant_maps: Path | None,
    progress: Progress | None,
) -> Result:
    people = list(dict.fromkeys(run.subject for run in runs))
    if plan.published and len(people) < 2:
        raise InputError("The published t-test needs at least two participants.")
    study = _Study(timeline, plan, Brain(runs, mask))
    stems = _file_names([" vs ".join(question) for question in study.questions])
    summary = []
    by_person = {person: [run for run in runs if run.subject == person] for person in people}
    fits = mapped(_fit_participant, map(study.task, by_person.values()), plan.scheduler)
    for done, ((person, own), fit) in enumerate(zip(by_person.items(), fits, strict=True), 1):
        if progress:
            progress("Fitting participants", done, len(people))
        gains = study.add(*fit)
        summary.append((person, len(own), int(np.isfinite(gains[plan.targets[0]]).sum())))
        if participant_maps:
            participant_maps.mkdir(parents=True, exist_ok=True)
            for target in plan.targets:
                name = f"{_safe(person)}_{stems[target]}_gain.nii.gz"
                study.brain.volume(gains[target]).write(participant_maps / name)

    images: dict[str, Volume] = {}
    clusters = []
    for done, (question, label) in enumerate(zip(study.questions, stems, strict=True)):
        if progress:
            progress("Testing maps", done, len(stems))
        z, p, passes = map(study.brain.volume, study.test(question))
        fewest = PUBLISHED_CLUSTER if plan.published else 1
        table, kept = find_clusters(label, z, p.data, passes.data == 1, fewest, atlas)
        clusters.append(table)
        maps = {"z": z, "p" if plan.published else "p_fwe": p}
        maps |= {"thresholded": Volume(z.data * kept, z.affine), **study.means(question)}
        images |= {f"{stems[label]}_{kind}": volume for kind, volume in maps.items()}

    tables = {
        "clusters": pd.concat(clusters, ignore_index=True),
        "diagnostics": pd.DataFrame(summary, columns=["subject", "runs", "voxels"]),
    }
    settings = {"voxels": len(study.brain.voxels), "rotations": ROTATIONS, "maps": stems}
    return Result("fmri_voxels", tables, settings=settings, images=images)


class _Study:
    """What is kept of the participants, who are read one run at a time."""

    def __init__(self, timeline: Timeline, plan: Plan, brain: Brain) -> None:
        self._timeline, self._plan, self.brain = timeline, plan, brain
        self.questions: list[Question] = [*((target,) for target in plan.targets), *plan.contrasts]
        self._sides = {name: plan.members[name] for question in self.questions for name in question}
        if not plan.targets or any(set(side) & set(plan.controls) for side in self._sides.values()):
            raise InputError("--voxelwise needs a target from --add, and contrasts only targets.")
        for side in self._sides.values():
            timeline.check_separable(plan.controls + side)
        self._group, self._people = Group(timeline, rotations=ROTATIONS), 0
        self._sums = None if plan.published else Sums(timeline, len(brain.voxels))
        self._gains = {question: Spread(len(brain.voxels)) for question in self.questions}
        self._slopes = {target: Spread(len(brain.voxels)) for target in plan.targets}

    def task(self, runs: list[Run]) -> tuple:
        """Return the arguments of `_fit_participant`. A worker gets sums of its own."""
        plan, prepared = self._plan, []
        for run in runs:
            rows, nuisance = self._timeline.rows[run], self._timeline.nuisance(run)
            prepared.append((run, rows, nuisance, self._group.add(rows, nuisance)))
        models = [
            [plan.terms.index(t) for t in plan.controls + s] for s in [[], *self._sides.values()]
        ]
        is_apart = self._sums and plan.scheduler
        sums = Sums(self._timeline, len(self.brain.voxels)) if is_apart else self._sums
        return self.brain, prepared, models, sums

    def add(self, r2: np.ndarray, slopes: np.ndarray, sums: Sums | None) -> dict[str, np.ndarray]:
        """Count in one participant, and return each side's gain in held-out r²."""
        if self._sums and sums:
            self._sums.merge(sums)
        gains = dict(zip(self._sides, r2[1:] - r2[0], strict=True))
        for (first, *second), spread in self._gains.items():
            spread.add(gains[first] - sum(gains[name] for name in second))
        for spread, own in zip(self._slopes.values(), slopes[1:], strict=False):
            spread.add(own)
        self._people += 1
        return gains

    def test(self, question: Question) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each voxel's z and p, and whether it passes."""
        first, *second = question
        if self._sums is None:
            z, p = self._gains[question].t_test()
            # Losing r² by adding a target is only what a useless regressor does.
            return z, p, (p < PUBLISHED_P) & ((z > 0) | bool(second))
        controls, is_widespread = self._plan.controls, np.array(True)
        if second:
            sides = self._sides[first], self._sides[second[0]]
            verdict = self._group.contrast(*sides, controls, self._sums)
        else:
            verdict = self._group.test(first, controls, self._sums)
            if self._people >= PEOPLE_FOR_A_T_TEST:
                is_widespread = self._slopes[first].t_test()[1] < ALPHA
        return verdict.z, verdict.p_fwe, (verdict.p_fwe < ALPHA) & is_widespread

    def means(self, question: Question) -> dict[str, Volume]:
        spreads = {"gain": self._gains[question]}
        if len(question) == 1:
            spreads["beta"] = self._slopes[question[0]]
        return {name: self.brain.volume(spread.mean) for name, spread in spreads.items()}


def _fit_participant(
    brain: Brain, runs: list[tuple], models: list[list[int]], sums: Sums | None
) -> tuple[np.ndarray, np.ndarray, Sums | None]:
    fits = VoxelFits()
    for run, rows, nuisance, regressors in runs:
        series, present = cleaned(brain.read(run), nuisance)
        fits.add(regressors, series, present, run.times, alone=len(runs) == 1)
        if sums:
            sums.add(rows, series)
    return *fits.solve(models), sums


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name).strip("_")[:80]


def _file_names(labels: list[str]) -> dict[str, str]:
    if len({_safe(label).lower() for label in labels}) == len(labels):
        return {label: _safe(label) for label in labels}
    return {label: f"{number}-{_safe(label)}" for number, label in enumerate(labels, 1)}
