"""Duke's `.mat` files, whose `images` is (rows, columns, scans). They hold no spacing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat

from retina_networks.errors import NotAnInput, UnreadableFile
from retina_networks.io.limits import check_volume_size
from retina_networks.io.types import Scans


def read_mat(path: Path) -> Iterator[Scans]:
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError:
        raise UnreadableFile("A MATLAB 7.3 file. Save it again with save(..., '-v7').") from None
    if "images" not in shapes:
        raise NotAnInput("This MATLAB file has no variable `images`.")
    rows, columns, count = (*shapes["images"], 1)[:3]
    check_volume_size(count, rows, columns)
    images = loadmat(path, variable_names=["images"])["images"].reshape(rows, columns, count)
    yield Scans(pixels=np.ascontiguousarray(images.transpose(2, 0, 1)))
