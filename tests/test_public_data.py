"""The shipped weights on real images. The floors lie just under the model cards' figures."""

import json

import numpy as np
import pytest
from makers import dicom, item
from PIL import Image

from retina_networks.io.read import read_scans


def figures(ran):
    assert ran.status == 0
    datasets = json.loads((ran.out / "metrics.json").read_text())["datasets"]
    return {name: {metric: figure["value"] for metric, figure in found.items()} for name, found in datasets.items()}


def test_vessels(public_data, retina):
    found = figures(retina("evaluate", "vessels", public_data))
    for name, floor in {"chase_db1": 0.805, "stare": 0.84, "hrf": 0.79, "iostar": 0.795, "orvs": 0.65}.items():
        assert found[name]["dice"] >= floor and found[name]["ok_share"] >= 0.9, name


@pytest.mark.parametrize("stretch", [1, 3.87 / 2, 3.87 / 7])
def test_layers(stretch, public_data, retina):
    duke, miami = figures(retina("evaluate", "layers", public_data, "--stretch", stretch)).values()
    assert duke["mean_layer_dice"] >= 0.838 and duke["fluid_dice"] >= 0.71 and duke["worst_thickness_error_um"] < 35
    assert duke["crossing_column_share"] == 0 and min(duke["ok_share"], miami["ok_share"]) >= 0.9
    assert miami["boundary_error_um"] < 3.1 and miami["false_fluid_px"] < 5


def test_thickness_of_a_dicom_volume_with_no_flags(public_data, inputs, retina):
    duke = public_data / "oct/duke_dme"
    volume = np.stack([Image.open(path) for path in sorted((duke / "volumes/subject01").iterdir())])
    measures = item(PixelSpacing=[0.00387, 0.01133], SpacingBetweenSlices=0.123)
    ran = retina(
        "layers",
        dicom(inputs / "a.dcm", volume, SharedFunctionalGroupsSequence=[item(PixelMeasuresSequence=[measures])]),
    )
    ours = np.load(ran.out / ran.row["table"])["retina_thickness_px"] * float(ran.row["axial_um"])
    traced = np.full(ours.shape, np.nan)
    for path in duke.glob("boundaries/subject01_*.npy"):
        boundaries = np.load(path)
        traced[int(path.stem[-2:])] = (boundaries[-1] - boundaries[0]) * 3.87
    print("Thickness over the grader's:", ours[np.isfinite(traced)].mean() / np.nanmean(traced))
    assert ours[np.isfinite(traced)].mean() == pytest.approx(np.nanmean(traced), rel=0.015)
    assert (ran.row["status"], ran.row["grid_centre"]) == ("ok", "fovea")
    assert float(ran.row["grid_centre_scan"]) == pytest.approx(30, abs=2)  # The graders centred their scans on it.


def test_real_heidelberg_files(public_data, retina):
    pytest.importorskip("eyepy")
    circle, line = retina("layers", public_data / "formats/heidelberg_vol").rows
    assert [(row["status"], row["pattern"], row["eye"]) for row in (circle, line)] == [
        ("ok", "circle", "OD"),
        ("ok", "line", "OD"),
    ]
    assert 70 < float(circle["nfl_thickness_um"]) < 130 and circle["etdrs_center_um"] == ""
    assert 250 < float(line["retina_thickness_um"]) < 350


def test_one_volume_as_vol_and_as_xml(public_data):
    pytest.importorskip("eyepy")
    (binary,), (export,) = (
        read_scans(next(public_data.glob(f"formats/eyepy_synthetic/**/*.{kind}"))) for kind in ("vol", "xml")
    )
    assert (binary.spacing, binary.eye, binary.first_scan) == (export.spacing, export.eye, export.first_scan)
    assert binary.pixels.shape == export.pixels.shape == (10, 40, 50)
