"""Which part of the story each run heard."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gardenpath.analyses.fmri.story import Story
from gardenpath.core import columns
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.order import natural
from gardenpath.responses.scans import SUBJECT_NAMES, Run

FEWEST_SCANS = 10
_SLACK = 10.0
_FAR_BEYOND = 5


def assign_sections(runs: list[Run], story: Story, given: pd.DataFrame | None) -> list[Run]:
    """Take sections from a table, from the runs' own names, or from their order."""
    last_word = dict(zip(np.array(story.sections)[story.section_of_word], story.times, strict=True))
    if given is not None:
        runs = _from_table(runs, given)
    elif len(story.sections) == 1 and len({run.section for run in runs}) == 1:
        runs = [replace(run, section=story.sections[0]) for run in runs]
    elif all(run.section is None for run in runs):
        if {run.name for run in runs} <= set(story.sections) and len(
            {run.name for run in runs}
        ) > 1:
            runs = [replace(run, section=run.name) for run in runs]
        else:
            runs = _by_rank(runs, story.sections, last_word)
    for run in runs:
        if run.section not in last_word:
            raise InputError(
                f"{run} heard section {run.section!r}, but the words have: {listing(last_word)}."
            )
        if len(run.times) < FEWEST_SCANS:
            raise InputError(f"{run} has only {len(run.times)} scans; {FEWEST_SCANS} are needed.")
    _check_clocks(runs, last_word)
    return runs


def _from_table(runs: list[Run], table: pd.DataFrame) -> list[Run]:
    subject = next(iter(columns.find_columns(table, SUBJECT_NAMES)), "subject")
    names = (
        columns.require_column(table, name, "--sections") for name in (subject, "run", "section")
    )
    heard = {
        _address(subject, run): section
        for subject, run, section in zip(
            *(columns.labels(table[name]) for name in names), strict=True
        )
    }
    listed = [
        replace(run, section=heard[key])
        for run in runs
        if (key := _address(run.subject, run.name)) in heard
    ]
    if not listed:
        raise InputError(f"{columns.source_of(table)} lists none of the runs, such as {runs[0]}.")
    if len(listed) < len(runs):
        log.warning(
            "%d runs are not in %s and are left out.",
            len(runs) - len(listed),
            columns.source_of(table),
        )
    return listed


def _address(subject: str, run: str) -> tuple[str, str]:
    return subject.removeprefix("sub-"), run.lstrip("0")


def _by_rank(runs: list[Run], sections: list[str], last_word: dict[str, float]) -> list[Run]:
    remedy = "Give --sections, a table with the columns subject, run and section."
    ranked = []
    for run in runs:
        own = sorted((other.name for other in runs if other.subject == run.subject), key=natural)
        if len(own) != len(sections):
            raise InputError(
                f"Participant {run.subject!r} has {len(own)} runs ({listing(own)}) for "
                f"{len(sections)} sections, so it is not clear which were heard. {remedy}"
            )
        section = sections[own.index(run.name)]
        if run.times[-1] + _SLACK < last_word.get(section, 0):
            raise InputError(
                f"By its order {run} heard section {section!r}, but it ends at {run.times[-1]:g} s "
                f"and the words go on to {last_word[section]:g} s. "
                f"Are the words timed in seconds? {remedy}"
            )
        ranked.append(replace(run, section=section))
    log.info(
        "Each participant's runs were matched to the %d sections by their order.", len(sections)
    )
    return ranked


def _check_clocks(runs: list[Run], last_word: dict[str, float]) -> None:
    for section in {str(run.section) for run in runs}:
        last_scan = max(run.times[-1] for run in runs if run.section == section)
        facts = (
            f"In section {section!r} the words go on to {last_word[section]:g} s "
            f"and the scans to {last_scan:g} s."
        )
        if (
            last_word[section] > _FAR_BEYOND * last_scan
            or last_scan > 100 * last_word[section] + 100
        ):
            raise InputError(f"{facts} Is one of them in milliseconds? Both must be in seconds.")
        if last_word[section] > last_scan + _SLACK:
            own = [(run.subject, run.times[0]) for run in runs if run.section == section]
            if len(set(own)) < len(own):
                raise InputError(
                    f"{facts} Several runs of one participant start it afresh. If they heard "
                    "different parts, give the words a column 'section', each part timed from 0."
                )
            log.warning("%s", facts)
