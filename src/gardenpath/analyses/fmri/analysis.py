"""From timed words and BOLD to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gardenpath.analyses.fmri import sources
from gardenpath.analyses.fmri.plan import make_plan
from gardenpath.analyses.fmri.regions import analyse_regions
from gardenpath.analyses.fmri.sections import assign_sections
from gardenpath.analyses.fmri.separate import analyse_separately
from gardenpath.analyses.fmri.sources import Table
from gardenpath.analyses.fmri.story import Story
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.analyses.fmri.voxels import analyse_voxels
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, choices
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.result import Result
from gardenpath.core.version import __version__
from gardenpath.core.volume import Volume
from gardenpath.responses.confounds import attach_confounds
from gardenpath.stats import patterns
from gardenpath.stats.hrf import SHAPES


@choices(protocol=("default", "published"), hrf=SHAPES)
def fmri(
    words: Table,
    bold: Table | Sequence[PathLike],
    *,
    add: ColumnNames = None,
    controls: ColumnNames = None,
    contrast: Sequence[str | tuple[str, str]] = (),
    family: Sequence[str] | Mapping[str, Sequence[str]] = (),
    audio: PathLike | Sequence[PathLike] = (),
    confounds: Table | Sequence[PathLike] | None = None,
    confound_columns: ColumnNames = None,
    atlas: Volume | PathLike | None = None,
    regions: Table | None = None,
    sections: Table | None = None,
    select: ColumnNames = None,
    separately: bool = False,
    voxelwise: bool = False,
    mask: PathLike | None = None,
    participant_maps: PathLike | None = None,
    tr: float | None = None,
    start: float = 0.0,
    hrf: str = "spm",
    high_pass: float = 128.0,
    protocol: str = "default",
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Test which word-by-word predictors explain BOLD. See docs/fmri.md.

    Parameters
    ----------
    words : a word table with ``offset`` in seconds, and ``section`` if the story has parts
    bold : a table of regions, NIfTI runs, or a BIDS or fMRIPrep folder
    add, controls : columns or expressions, or ``wordrate``, ``rms``, ``f0``, ``pause`` and
        ``sentence_end``. The controls default to word rate, ``frequency`` and the audio's.
    contrast, family : pairs as ``"A,B"``, and groups of terms as ``"ccg=A,B"``
    audio : for each section, a recording or tables of ``rms`` and ``f0``
    confounds, confound_columns : one table, or one a run; fMRIPrep's are found by themselves
    atlas, regions : ``"glasser"`` or a label image; a table of its regions
    sections : a table that says which section each run heard
    select : BIDS entities that choose runs, such as ``"task=lppEN"``
    separately : in regions, add each target to the controls by itself, as voxels always do
    voxelwise, mask, participant_maps : map voxels; which; a folder for each participant's maps
    tr, start : seconds between scans; the time of a run's first scan on the words' clock
    hrf, high_pass : ``"spm"`` or ``"glover"``; drift slower than this many seconds is removed
    protocol : ``"default"``, or ``"published"`` for the papers' uncalibrated rules
    scheduler : the address of a Dask scheduler, whose workers then read and fit the images

    Returns
    -------
    For regions, the tables ``effects``, ``contrasts``, ``regions`` and ``diagnostics``; for
    voxels, ``clusters``, ``diagnostics`` and ``images``. Both have ``design`` and ``runs``.
    """
    if not (high_pass == 0 or high_pass >= 10) or not (tr is None or 0 < tr < 60) or seed < 0:
        raise InputError(
            "--tr and --high-pass are in seconds (such as 2 and 128), and --seed is 0 or more."
        )
    table = sources.as_table(words)
    story = Story(table, [Path(path) for path in sources.as_list(audio)])
    headers = list(map(str, table.columns))
    add = [name for one in split_names(add) for name in patterns.columns_or_itself(one, headers)]
    plan = make_plan(
        story, controls, add, contrast, family, published=protocol == "published", seed=seed
    )
    plan = replace(plan, scheduler=scheduler)
    runs, names = sources.read_runs(bold, tr=tr, start=start, select=select)
    if (
        (voxelwise and names)
        or not (voxelwise or names or atlas is not None)
        or (mask and not voxelwise)
    ):
        raise InputError(
            "Images need --atlas (regions) or --voxelwise; --voxelwise and --mask need images."
        )
    facts: dict[str, object] = {"confounds": [], "confounds_filled": 0}
    if tables := sources.confound_tables(runs, confounds):
        runs, facts = attach_confounds(runs, tables, split_names(confound_columns), start)
    elif confound_columns:
        raise InputError("--confound-columns needs --confounds.")
    runs = assign_sections(runs, story, None if sections is None else sources.as_table(sections))
    known = sources.read_regions(names, atlas, regions) if names or atlas is not None else None
    timeline = Timeline(story, runs, plan.terms, shape=hrf, high_pass=high_pass)

    if voxelwise or known is None:
        result = analyse_voxels(
            runs,
            timeline,
            plan,
            mask=None if mask is None else Volume.read(mask),
            atlas=known,
            participant_maps=None if participant_maps is None else Path(participant_maps),
            progress=progress,
        )
    else:
        analyse = analyse_separately if separately else analyse_regions
        result = analyse(runs, known, timeline, plan, progress)

    heard = [(run.subject, run.name, run.section, len(run.times)) for run in runs]
    shared = {
        "design": timeline.table(),
        "runs": pd.DataFrame(heard, columns=["subject", "run", "section", "scans"]),
    }
    settings = {
        "controls": plan.controls,
        "targets": plan.targets,
        "families": {name: terms for name, terms in plan.members.items() if name not in plan.terms},
        "protocol": protocol,
        "participants": len({run.subject for run in runs}),
        "words": len(story.times),
        "untimed_words": story.untimed,
        "filled_values": story.filled,
        "hrf": hrf,
        "high_pass": high_pass,
        "seed": seed,
        "gardenpath": __version__,
    }
    recorded = table.attrs.get("provenance", {})
    provenance = {name: recorded[name] for name in story.evaluate.used if name in recorded}
    return replace(
        result,
        tables=result.tables | shared,
        settings=settings | facts | result.settings,
        provenance=provenance,
    )
