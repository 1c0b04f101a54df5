"""Voxels and atlases, on simulated images."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest
import simulation
from nilearn.glm.first_level import run_glm
from numpy.testing import assert_allclose
from scipy import stats

import gardenpath as gp
from gardenpath.analyses.fmri.sources import read_regions
from gardenpath.core.volume import Volume
from gardenpath.responses.images import find_images, read_image_runs
from gardenpath.stats import hrf

BLOB = np.s_[2:6, 2:6, 1:4]
SCANS = [120, 140, 100]


def write_corpus(folder, parts, scans, people=6):
    """The Le Petit Prince layout: run numbers differ between people and are not section numbers."""
    rng = np.random.default_rng(0)
    for section, (words, count) in enumerate(zip(parts, scans, strict=True)):
        shared = 0.3 * simulation.smooth_noise(rng, count)
        shared[BLOB] += 0.5 * simulation.effect(words, "a", 2.0 * np.arange(count))
        for person in range(people):
            values = 500 + shared + simulation.smooth_noise(rng, count) + np.linspace(0, 2, count)
            values[-1], values[-2, 0, 0] = 0, 7
            name = f"sub-EN{person:03}_task-lppEN_run-{7 + person + 2 * section:02}"
            name += "_space-MNIColin27_desc-preproc_bold.nii.gz"
            simulation.save_run(folder / f"derivatives/sub-EN{person:03}/func" / name, values)
    gp.write_table(pd.concat(parts), folder / "words.tsv")
    return folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rng = np.random.default_rng(1)
    parts = [simulation.story(2 * count, rng, n) for n, count in enumerate(SCANS, 1)]
    return write_corpus(tmp_path_factory.mktemp("corpus"), parts, SCANS)


def runs_of(corpus, person):
    return sorted(corpus.glob(f"derivatives/sub-EN{person:03}/func/*.nii.gz"))


def test_the_command_finds_the_planted_blob(corpus, cli, tmp_path, open_page):
    labels = np.ones(simulation.SHAPE, np.int16)
    labels[BLOB] = 7
    Volume(labels, simulation.AFFINE).write("atlas.nii.gz")
    arguments = "--voxelwise --add a --add b --contrast a,b --atlas atlas.nii.gz -o out"
    assert cli("fmri", corpus / "words.tsv", corpus, *arguments.split())[0] == 0
    result = gp.load_result("out")
    found = np.nan_to_num(result.images["a_thresholded"].data) != 0
    # One analysis in twenty may have a stray voxel; this one does.
    assert found[BLOB].all() and found.sum() <= found[BLOB].size + 1
    assert "b" not in set(result["clusters"]["map"])
    blob = result["clusters"].iloc[0]
    assert (blob["map"], blob["voxels"], blob["label"]) == ("a", 48, "7") and -54 <= blob[
        "x"
    ] <= -42
    assert np.isnan(result.images["a_gain"].data[-2, 0, 0]) and np.isfinite(
        result.images["a_gain"].data[-2, 1, 0]
    )
    assert len(list(tmp_path.glob("out/participants/*.nii.gz"))) == 12
    assert (
        open_page(tmp_path / "out/report.html").locator("figure[data-name^=brain] svg").count() == 3
    )


def test_estimates_and_gains_agree_with_nilearn_and_refitting(corpus):
    result = gp.fmri(corpus / "words.tsv", runs_of(corpus, 0), add="a", voxelwise=True)
    xs, ys = [], []
    for path, (_, rows) in zip(
        runs_of(corpus, 0), result["design"].groupby("section"), strict=True
    ):
        y, drift = (
            nibabel.load(path).get_fdata()[3, :, 2].T,
            hrf.drift(rows["time"].to_numpy(), 128),
        )
        clean = np.eye(len(y)) - drift @ np.linalg.pinv(drift)
        xs.append(clean @ rows[["wordrate", "a"]].to_numpy())
        ys.append(stats.zscore(clean @ y))
    labels, fits = run_glm(np.vstack(ys), np.vstack(xs), noise_model="ols")
    assert_allclose(result.images["a_beta"].data[3, :, 2], fits[labels[0]].theta[1], atol=1e-4)

    def held_out_r2(width):
        errors = 0
        for out in range(3):
            x, y = (np.vstack(parts[:out] + parts[out + 1 :]) for parts in (xs, ys))
            errors += (
                (ys[out] - xs[out][:, :width] @ np.linalg.lstsq(x[:, :width], y)[0]) ** 2
            ).sum(0)
        return 1 - errors / sum(SCANS)

    assert_allclose(
        result.images["a_gain"].data[3, :, 2], held_out_r2(2) - held_out_r2(1), atol=1e-4
    )


def test_the_published_contrast_is_a_paired_t_test(corpus, tmp_path):
    options = {
        "add": "a,b",
        "contrast": ["a,b"],
        "protocol": "published",
        "participant_maps": tmp_path,
    }
    result = gp.fmri(corpus / "words.tsv", corpus, voxelwise=True, **options)
    a, b = (
        [Volume.read(path).data[:8] for path in sorted(tmp_path.glob(f"*_{term}_gain*"))]
        for term in "ab"
    )
    assert_allclose(result.images["a_vs_b_p"].data[:8], stats.ttest_rel(a, b).pvalue, rtol=1e-3)
    assert result["clusters"]["voxels"].min() > 25 and set(result["clusters"]["map"]) == {
        "a",
        "a vs b",
    }


def test_participants_on_a_cluster_give_the_same_maps(corpus, cluster):
    here, there = (
        gp.fmri(corpus / "words.tsv", corpus, add="a", voxelwise=True, scheduler=scheduler).images
        for scheduler in (None, cluster.scheduler_address)
    )
    for name in ("a_gain", "a_p_fwe"):
        assert_allclose(there[name].data, here[name].data, atol=1e-5)


def test_a_single_run_is_tested_in_blocks(corpus):
    words = gp.read_table(corpus / "words.tsv").query("section == 2")
    gain = gp.fmri(words, runs_of(corpus, 0)[1], add="a", voxelwise=True).images["a_gain"].data
    assert gain[BLOB].mean() > 0.08 and np.nanmean(gain[10:]) < 0


def test_meaningless_predictors_rarely_light_any_voxel_with_real_word_timings(data, tmp_path):
    heard = gp.load_data("alice")[["word", "onset", "offset", "log_freq"]]
    corpus = write_corpus(tmp_path, [heard.rename(columns={"log_freq": "a"})], [372])
    found = gp.fmri(corpus / "words.tsv", corpus, add="a", voxelwise=True).images["a_thresholded"]
    assert (found.data[BLOB] > 0).all()
    words, rng, hits = gp.read_table(corpus / "words.tsv"), np.random.default_rng(2), 0
    for _ in range(10):
        meaningless = pd.DataFrame(rng.normal(size=(len(words), 38))).add_prefix("m")
        result = gp.fmri(words.join(meaningless), corpus, add=list(meaningless), voxelwise=True)
        hits += sum(np.nanmin(result.images[f"{name}_p_fwe"].data) < 0.05 for name in meaningless)
    assert hits / (10 * 38) <= 0.08


def test_an_atlas_on_another_grid_gives_the_regions_of_a_table(corpus):
    labels = np.zeros(simulation.SHAPE, np.int16)
    labels[BLOB], labels[20:24, 2:6, 1:4] = 201, 1
    flipped = simulation.AFFINE @ np.array(
        [[-0.5, 0, 0, 31.25], [0, 0.5, 0, -0.25], [0, 0, 0.5, -0.25], [0, 0, 0, 1]]
    )
    atlas = Volume(np.kron(labels[::-1], np.ones((2, 2, 2))), flipped)
    result = gp.fmri(corpus / "words.tsv", corpus, add="a", atlas=atlas)
    assert result["regions"][["region", "hemisphere"]].to_numpy().tolist() == [
        ["1", "R"],
        ["201", "L"],
    ]
    table = pd.concat(
        pd.DataFrame(
            {str(n): nibabel.load(path).get_fdata()[labels == n].mean(0) for n in (1, 201)}
        ).assign(subject=person, run=run)
        for person in range(6)
        for run, path in enumerate(runs_of(corpus, person), 1)
    )
    from_table = gp.fmri(corpus / "words.tsv", table, add="a", tr=2)
    assert_allclose(result["effects"]["beta"], from_table["effects"]["beta"], atol=1e-5)
    assert result["effects"].query("reliable")[["region", "term"]].to_numpy().tolist() == [
        ["201", "a"]
    ]


def test_fmriprep_confounds_and_timing_disagreements(tmp_path):
    rng = np.random.default_rng(0)
    words, start = simulation.story(120, rng), tmp_path / "sub-01/func/sub-01_task-story"
    run = simulation.save_run(
        start.with_name(f"{start.name}_space-MNI_desc-preproc_bold.nii.gz"),
        9 + rng.normal(size=(2, 2, 2, 60)),
    )
    confounds = pd.DataFrame({"csf": 1.0, "trans_x": rng.normal(size=60)}).assign(
        trans_x_derivative1=lambda t: t["trans_x"].diff()
    )
    confounds.to_csv(f"{start}_desc-confounds_timeseries.tsv", sep="\t", na_rep="n/a", index=False)
    settings = gp.fmri(words, tmp_path, add="a", voxelwise=True).settings
    assert (settings["confounds"], settings["confounds_filled"]) == (
        ["trans_x", "trans_x_derivative1"],
        1,
    )
    with pytest.raises(gp.InputError, match=r"2 s in its header but 1\.5 s in --tr"):
        gp.fmri(words, tmp_path, add="a", voxelwise=True, tr=1.5)
    run.with_name(run.name.replace(".nii.gz", ".json")).write_text(
        json.dumps({"RepetitionTime": 2, "StartTime": 0.9})
    )
    assert read_image_runs([run], tr=None, start=0)[0].times[1] == 2.9
    run.write_bytes(run.read_bytes()[:900])
    with pytest.raises(gp.InputError, match="readable NIfTI"):
        gp.fmri(words, tmp_path, add="a", voxelwise=True)


def test_runs_that_do_not_fit_their_order_are_refused(corpus, tmp_path):
    for number, path in enumerate(runs_of(corpus, 0)[::-1], 11):
        (tmp_path / f"sub-x_run-{number}_bold.nii.gz").symlink_to(path)
    with pytest.raises(gp.InputError, match="By its order"):
        gp.fmri(corpus / "words.tsv", tmp_path, add="a", voxelwise=True)
    sections = pd.DataFrame({"subject": "x", "run": [11, 12, 13], "section": [3, 2, 1]})
    result = gp.fmri(corpus / "words.tsv", tmp_path, add="a", voxelwise=True, sections=sections)
    assert result["runs"].sort_values("section")["scans"].tolist() == SCANS


def test_discovery_in_the_real_file_names(data, tmp_path):
    folder = data / "brain/lpp_bids_layout"
    for name in (folder / "files.txt").read_text().split("\n"):
        if "bold" in name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
    with pytest.raises(gp.InputError, match="--select task="):
        find_images(tmp_path, {})
    expected = (
        gp.read_table(folder / "derivative_runs.tsv")
        .query("language == 'EN'")
        .sort_values(["subject", "section"])
    )
    assert find_images(tmp_path, {"task": "lppEN"}) == [
        tmp_path / path for path in expected["path"]
    ]


def test_glasser_hemispheres_in_both_numberings(data):
    folder = data / "brain/glasser_atlas"
    labels, named = gp.read_table(folder / "labels.tsv"), read_regions(None, "glasser", None)
    assert named.table["region"].tolist() == labels["name"].tolist()
    left_44 = named.image.millimetres(
        np.argwhere(named.image.data == labels["name"].tolist().index("L_44") + 1)
    )
    assert_allclose(
        left_44.mean(0),
        labels.set_index("name").loc["L_44", ["x", "y", "z"]].astype(float),
        atol=0.1,
    )
    other = read_regions(None, folder / "glasser360MNI.nii.gz", None).table
    assert other["hemisphere"].tolist() == ["R"] * 180 + ["L"] * 180


def test_the_how_to_for_le_petit_prince(data, cli, tmp_path):
    """Its commands, on the real words and sound of all nine sections, and simulated images."""
    source = data / "brain/lpp_annotations/EN"
    annotate = "--stimulus-column section -p frequency -p length:as=a -o annotated.tsv"
    assert cli("annotate", source / "lppEN_word_information.csv", *annotate.split())[0] == 0
    parts = [
        rows.assign(a=rows["a"].fillna(4))
        for _, rows in gp.read_table("annotated.tsv").groupby("section")
    ]
    write_corpus(
        tmp_path / "ds003643", parts, [282, 298, 340, 303, 265, 343, 325, 292, 368], people=3
    )
    arguments = (
        "annotated.tsv ds003643 --select task=lppEN --atlas glasser --add a --add "
        "bottom_up --protocol published -o out"
    )
    assert cli("fmri", *arguments.split(), "--audio", source / "prosody/*.csv.gz")[0] == 0
    result = gp.load_result("out")
    assert result.settings["controls"] == ["wordrate", "frequency", "f0", "rms"]
    assert (result.settings["train_scans"], result.settings["test_scans"]) == (400, 400)
    assert (
        result["effects"].query("term == 'a'").nlargest(1, "beta")["region"].item().startswith("L_")
    )
