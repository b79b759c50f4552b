"""Photos as users bring them."""

import cv2
import numpy as np
import pytest
import skimage.data
import tifffile
from makers import dice, dicom, read_mask, save
from PIL import Image
from pydicom import uid
from pydicom.pixels import convert_color_space

from retina_networks import UnreadableFile, segment_vessels


@pytest.fixture(scope="module")
def real():
    return cv2.resize(skimage.data.retina(), (900, 900), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def real_mask(real):
    return segment_vessels(real).mask


def with_exif_turn(path, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(path, np.rot90(photo).copy(), exif=exif)


LOSSLESS = {
    "a.png": save,
    "a.TIFF": lambda path, photo: save(path, photo, compression="tiff_lzw"),
    "a.bmp": save,
    "a.ppm": save,
    "png_in_fact.jpg": lambda path, photo: save(path, photo, format="PNG"),
    "rgba.png": lambda path, photo: Image.fromarray(photo).convert("RGBA").save(path),
    "cmyk.tif": lambda path, photo: Image.fromarray(photo).convert("CMYK").save(path),
    "turned.png": with_exif_turn,
    "turned.tif": with_exif_turn,
    "a.dcm": lambda path, photo: dicom(path, photo[None], "OP"),
    "IM0001": lambda path, photo: dicom(path, photo[None], "OP", syntax=uid.RLELossless),
}
NEARLY_LOSSLESS = {
    "16.png": lambda path, photo: cv2.imwrite(str(path), photo[..., ::-1].astype(np.uint16) * 257),
    "12.png": lambda path, photo: cv2.imwrite(str(path), photo[..., ::-1].astype(np.uint16) * 16),
    "12.ppm": lambda path, photo: cv2.imwrite(str(path), photo[..., ::-1].astype(np.uint16) * 16),
    "12.tif": lambda path, photo: tifffile.imwrite(path, photo.astype(np.uint16) * 16),
    "float.tif": lambda path, photo: tifffile.imwrite(path, photo.astype(np.float32) / 255, photometric="rgb"),
}


@pytest.mark.parametrize(("forms", "least_dice"), [(LOSSLESS, 0.9995), (NEARLY_LOSSLESS, 0.995)])
def test_the_same_pixels_give_the_same_mask(forms, least_dice, photo, photo_mask, inputs, retina):
    for name, write in forms.items():
        write(inputs / name, photo)
    ran = retina("vessels", inputs)
    assert ran.status == 0 and len(ran.rows) == len(forms)
    for row in ran.rows:
        mask = read_mask(ran, row)
        assert row["status"] == "ok" and set(np.unique(mask)) == {0, 255}
        assert dice(mask > 0, photo_mask) >= least_dice, row["file"]


def test_jpeg_gives_the_mask_of_its_decoded_pixels(photo, inputs):
    decoded = np.asarray(Image.open(save(inputs / "a.JPG", photo, quality=98)))
    dicom(inputs / "a.dcm", photo[None], "OP", "YBR_FULL_422", uid.JPEGBaseline8Bit)
    for name in ("a.JPG", "a.dcm"):
        assert dice(segment_vessels(inputs / name).mask, segment_vessels(decoded).mask) > 0.98


def test_ybr_colour_is_read_as_rgb(photo, inputs):
    path = dicom(inputs / "a.dcm", convert_color_space(photo, "RGB", "YBR_FULL")[None], "OP", "YBR_FULL")
    assert np.abs(segment_vessels(path).photo.pixels.astype(int) - photo).max() <= 1


def test_a_palette_is_read_as_its_colours(photo, inputs):
    indexed = Image.fromarray(photo).quantize()
    indexed.save(inputs / "a.gif")
    assert np.array_equal(
        segment_vessels(inputs / "a.gif").mask, segment_vessels(np.array(indexed.convert("RGB"))).mask
    )


def test_grey_finds_the_vessels_of_colour(real, real_mask):
    for grey in (real[..., 1], cv2.cvtColor(real, cv2.COLOR_RGB2GRAY)):
        result = segment_vessels(grey)
        assert result.status == "ok" and dice(result.mask, real_mask) > 0.9


@pytest.mark.parametrize("side", [500, 6000])
def test_any_size_gives_the_same_vessels(side, real, real_mask):
    result = segment_vessels(
        cv2.resize(real, (side, side), interpolation=cv2.INTER_AREA if side < 900 else cv2.INTER_CUBIC)
    )
    assert result.status == "ok"
    assert dice(cv2.resize(result.mask.astype(np.float32), (900, 900)) > 0.5, real_mask) > 0.8


@pytest.mark.parametrize("surround", [0, 128, 255])
def test_nothing_is_found_in_margins_text_or_rim(surround, real, real_mask):
    radius = np.hypot(*(np.indices((900, 1500)) - np.array([450, 750])[:, None, None]))
    framed = np.pad(real, ((0, 0), (300, 300), (0, 0)))
    framed[radius > 435] = surround
    cv2.putText(framed, "OD 2020-01-01", (10, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (250 - surround,) * 3, 3)
    cv2.rectangle(framed, (1050, 125), (1085, 160), (180, 80, 50), -1)
    result = segment_vessels(framed)
    assert result.status == "ok" and result.measurements["field_diameter_px"] == pytest.approx(870, rel=0.02)
    assert not result.mask[radius > 445].any() and result.mask[(radius > 425) & (radius < 435)].mean() < 0.12
    assert dice(result.mask[:, 300:-300], real_mask) > 0.88


@pytest.mark.parametrize("crop", [np.s_[120:-120], np.s_[150:-150, 150:-150]], ids=["cut off", "no border"])
def test_a_cropped_field(crop, real, real_mask):
    result = segment_vessels(real[crop])
    assert result.status == "ok" and dice(result.mask, real_mask[crop]) > 0.83


def test_scale_and_side_come_from_dicom_and_outrank_the_flag(photo, inputs, retina):
    dicom(inputs / "a.dcm", photo[None], "OP", PixelSpacing=[0.012, 0.012], ImageLaterality="L")
    save(inputs / "b.png", photo)
    rows = retina("vessels", inputs, "--um-per-px", 20).rows
    assert [(row["eye"], round(float(row["calibre_um"]) / float(row["calibre_px"]), 2)) for row in rows] == [
        ("OS", 12),
        ("", 20),
    ]


def test_each_frame_of_a_file_gets_a_row(photo, inputs, retina):
    ran = retina("vessels", dicom(inputs / "a.dcm", np.stack([photo, photo[:, ::-1]]), "OP"))
    assert [row["acquisition"] for row in ran.rows] == ["1", "2"]
    assert not np.array_equal(*(read_mask(ran, row) for row in ran.rows))


@pytest.mark.parametrize("array", [np.zeros((3, 64, 64)), np.zeros(9), np.zeros((4, 4)), [["a"]], None])
def test_a_wrong_array_is_named(array):
    with pytest.raises(UnreadableFile):
        segment_vessels(array)


def test_a_result_draws_itself(photo):
    assert segment_vessels(photo)._repr_png_().startswith(b"\x89PNG")


def test_the_black_frame_of_a_scanned_slide_is_not_field(real):
    slide = np.maximum(real, np.array([20, 38, 15], np.uint8))[60:-60]
    slide[:20], slide[-20:] = 0, 0
    assert segment_vessels(slide).measurements["field_diameter_px"] == pytest.approx(900, rel=0.02)
