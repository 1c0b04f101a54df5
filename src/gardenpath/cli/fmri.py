"""The command that tests predictors against BOLD."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gardenpath as gp
from gardenpath.cli import console
from gardenpath.cli.options import Folder, Protocol, Scheduler, Seed


def fmri(
    words: Annotated[Path, Argument(help="A word table with times in seconds.")],
    bold: Annotated[
        list[Path], Argument(help="A table of regions, NIfTI runs, or a BIDS or fMRIPrep folder.")
    ],
    output: Folder,
    add: Annotated[
        list[str] | None, Option(metavar="TERM", help="A predictor; repeat for each.")
    ] = None,
    controls: Annotated[
        str | None,
        Option(metavar="A,B", help="Default: wordrate, and frequency, rms and f0 if at hand."),
    ] = None,
    contrast: Annotated[
        list[str] | None, Option(metavar="A,B", help="Compare two terms or families.")
    ] = None,
    family: Annotated[
        list[str] | None, Option(metavar="NAME=A,B", help="A group of terms.")
    ] = None,
    audio: Annotated[
        list[str] | None,
        Option(
            metavar="FILE", help="Recordings, or tables of rms and f0; repeat, or quote a pattern."
        ),
    ] = None,
    confounds: Annotated[
        list[str] | None,
        Option(metavar="FILE|none", help="One table, or one a run. Default: fMRIPrep's."),
    ] = None,
    confound_columns: Annotated[
        str | None, Option(metavar="A,B", help="Default: the trans_ and rot_ columns, or else all.")
    ] = None,
    atlas: Annotated[str | None, Option(metavar="glasser|FILE", help="A label image.")] = None,
    regions: Annotated[
        Path | None, Option(help="A table: region, hemisphere, atlas_value.")
    ] = None,
    sections: Annotated[Path | None, Option(help="A table: subject, run, section.")] = None,
    select: Annotated[
        str | None, Option(metavar="KEY=VALUE,…", help="BIDS entities, such as task=lppEN.")
    ] = None,
    separately: Annotated[
        bool, Option("--separately", help="Add each target to the controls by itself.")
    ] = False,
    voxelwise: Annotated[bool, Option("--voxelwise", help="Map voxels, not regions.")] = False,
    mask: Annotated[Path | None, Option(help="The voxels to map.")] = None,
    tr: Annotated[float | None, Option(help="Seconds between scans.")] = None,
    start: Annotated[
        float, Option(help="A run's first scan, in seconds on the words' clock.")
    ] = 0.0,
    hrf: Annotated[str, Option(metavar="spm|glover", help="The haemodynamic response.")] = "spm",
    high_pass: Annotated[
        float, Option(help="Remove drift slower than this many seconds; 0 keeps it.")
    ] = 128.0,
    protocol: Protocol = "default",
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Test which predictors explain BOLD, in regions or voxels.

    Example: gardenpath fmri words.tsv bold.tsv.gz --add surprisal -o results/
    """
    from gardenpath.core import files

    files.check_writable(output, "report.html")
    inputs = [words, *bold, *(audio or []), *(confounds or []), atlas, regions, sections, mask]
    with files.staged(output, inputs) as scratch, console.progress() as progress:
        result = gp.fmri(
            words,
            bold,
            add=add,
            controls=controls,
            contrast=contrast or (),
            family=family or (),
            audio=audio or (),
            confounds=confounds or None,
            confound_columns=confound_columns,
            atlas=atlas,
            regions=regions,
            sections=sections,
            select=select,
            separately=separately,
            voxelwise=voxelwise,
            mask=mask,
            participant_maps=scratch / "participants",
            tr=tr,
            start=start,
            hrf=hrf,
            high_pass=high_pass,
            protocol=protocol,
            seed=seed,
            scheduler=scheduler,
            progress=progress,
        )
        gp.write_results(result, scratch)
    console.show_result(result)
    console.tell(f"Wrote {output / 'report.html'}")
