"""Cut, corrupt and oversized files."""

import gzip
import struct
import tracemalloc
import zlib

import nibabel as nib
import numpy as np
import pytest
import tifffile
from makers import dicom, e2e, fda, heyex_xml, item, measures, nifti, save, vol
from pydicom import uid
from scipy.io import savemat

from retina_networks import UnreadableFile, segment_layers, segment_vessels

SHARED = {"SharedFunctionalGroupsSequence": [item(**measures())]}
WRITERS = {
    **{f"a.{kind}": lambda path, volume: save(path, volume[0]) for kind in ("png", "jpg", "bmp", "gif", "ppm")},
    "a.tif": lambda path, volume: tifffile.imwrite(path, volume, compression="zlib", photometric="minisblack"),
    "a.dcm": lambda path, volume: dicom(path, volume, **SHARED),
    "j2k.dcm": lambda path, volume: dicom(path, volume, syntax=uid.JPEG2000Lossless, **SHARED),
    "rle.dcm": lambda path, volume: dicom(path, volume, syntax=uid.RLELossless),
    "a.nii": nifti,
    "a.nii.gz": nifti,
    "a.mat": lambda path, volume: savemat(path, {"images": volume.transpose(1, 2, 0)}, do_compression=True),
    "a.vol": vol,
    "a.e2e": e2e,
    "a.fda": fda,
    "a.xml": heyex_xml,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_a_result_or_a_failed_row(name, volume, inputs, retina):
    WRITERS[name](inputs / name, volume[:2, 50:180:2, ::8].copy())
    whole, random, paths = (inputs / name).read_bytes(), np.random.default_rng(0), []
    for index in range(24):
        damaged = np.frombuffer(whole, np.uint8).copy()
        if index < 8:
            damaged = damaged[: int(len(whole) * 0.9 ** (1 + index**2))]
        else:
            places = random.integers(0, min(len(whole), 900 if index % 2 else len(whole)), 6)
            damaged[places] = random.integers(0, 256, 6)
        paths.append(inputs / f"{index}_{name}")
        paths[-1].write_bytes(damaged.tobytes())
    ran = retina("layers", *paths)
    assert ran.status == 1 and {row["file"] for row in ran.rows} == set(map(str, paths)) and "Traceback" not in ran.text
    for row in ran.rows:
        assert (row["status"] == "failed") != bool(row["mask"]) and "please report" not in row["reason"]
    assert {row["status"] for row in ran.rows[:8]} == {"failed"}


def png_bomb(path, side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b""))


def nifti_bomb(path):
    header = nib.Nifti1Header()
    header.set_data_shape((4000, 4000, 2000))
    header["vox_offset"] = 352
    path.write_bytes(gzip.compress(header.binaryblock + bytes(10**6)))


def deflate_bomb(path):
    whole = dicom(path, SMALL, syntax=uid.DeflatedExplicitVRLittleEndian).read_bytes()
    packer = zlib.compressobj(1, wbits=-15)
    body = b"".join(packer.compress(bytes(10**7)) for _ in range(42)) + packer.flush()
    path.write_bytes(whole[: 144 + struct.unpack_from("<I", whole, 140)[0]] + body)


SMALL = np.zeros((1, 32, 32), np.uint8)
BOMBS = {
    "a.png": lambda path: png_bomb(path, 13_000),
    "b.png": lambda path: png_bomb(path, 100_000),
    "a.tif": lambda path: tifffile.imwrite(path, shape=(20_000, 20_000), dtype=np.uint8),
    "a.dcm": lambda path: dicom(path, SMALL, "OT", Rows=2000, Columns=2000, NumberOfFrames=2000),
    "deflated.dcm": deflate_bomb,
    "a.nii.gz": nifti_bomb,
    "a.vol": lambda path: path.write_bytes(struct.pack("<12s3I", b"HSF-OCT-103", 1024, 10**6, 496)),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("name", BOMBS)
def test_too_large_is_refused_from_the_header(name, inputs):
    BOMBS[name](inputs / name)
    tracemalloc.start()
    for segment in [segment_layers] + [segment_vessels] * (not name.endswith((".gz", ".vol"))):
        with pytest.raises(UnreadableFile, match="Too large"):
            segment(inputs / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
