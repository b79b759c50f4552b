"""The largest inputs. Readers check them on the header, before any pixel is decoded."""

from retina_networks.errors import UnreadableFile

MAX_IMAGE_PIXELS = 150_000_000
MAX_SCAN_SIDE = 8_192
MAX_SCANS = 2_048
MAX_VOLUME_VOXELS = 2_500_000_000
MAX_DEFLATED_BYTES = 400_000_000
MIN_SIDE = 16


def check_voxels(voxels: int) -> None:
    if voxels > MAX_VOLUME_VOXELS:
        raise UnreadableFile(
            f"Too large: {voxels:,} pixels in all; the limit is {MAX_VOLUME_VOXELS:,}. Split it first."
        )


def check_image_size(rows: int, columns: int, frames: int = 1) -> None:
    check_voxels(frames * rows * columns)
    if rows * columns > MAX_IMAGE_PIXELS:
        raise UnreadableFile(
            f"Too large: {columns}x{rows} pixels; the limit is {MAX_IMAGE_PIXELS // 10**6} megapixels. Shrink it first."
        )
    if min(rows, columns) < MIN_SIDE:
        raise UnreadableFile(f"Too small: {columns}x{rows} pixels; each side needs at least {MIN_SIDE}.")


def check_volume_size(scans: int, rows: int, columns: int) -> None:
    if scans > MAX_SCANS or max(rows, columns) > MAX_SCAN_SIDE:
        raise UnreadableFile(
            f"Too large: {scans} scan(s) of {columns}x{rows} pixels; the limits are {MAX_SCANS:,} scans "
            f"and {MAX_SCAN_SIDE:,} pixels a side."
        )
    if scans < 1:
        raise UnreadableFile("It holds no scan.")
    check_image_size(rows, columns, scans)
