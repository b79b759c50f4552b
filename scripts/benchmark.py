"""Time each interface against stock MONAI on the same cores: python scripts/benchmark.py [--data DIR]

Stock MONAI is the bare float32 forward pass of BasicUNet(spatial_dims=2) on a 1024x1024 photo or a 496x768 B-scan.
With --data, the photos and the volume come from the public sets; otherwise they are made from the embedded samples.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import torch
from monai.networks.nets import BasicUNet
from PIL import Image
from skimage.data import retina

from retina_networks import segment_layers, segment_vessels
from retina_networks.bundle_paths import shipped_bundle
from retina_networks.synthetic import synthetic_volume

PHOTOS = 12
SPACING = ("--spacing-um", "3.87", "11.33", "123")
# A small parent, since on Linux a child's peak memory starts from its parent's.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    """After one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def process(arguments: Sequence[object], out: Path, repeats: int) -> tuple[float, float]:
    """Median seconds and peak megabytes of a whole process."""
    runs = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        printed = subprocess.check_output([sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)])
        runs.append([float(number) for number in printed.split()])
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs) / per_megabyte


def photo_sets(scratch: Path, data: Path | None) -> dict[str, list[Path]]:
    sets = {}
    for side, suffix in ((600, "png"), (1411, "png"), (3870, "jpg"), (4900, "jpg")):
        path = scratch / f"{side}.{suffix}"
        Image.fromarray(cv2.resize(retina(), (side, side), interpolation=cv2.INTER_CUBIC)).save(path, quality=92)
        sets[f"{side**2 / 1e6:.2g} MP {suffix}"] = [path] * PHOTOS
    if data:
        sets["2 MP jpg (ORVS)"] = sorted((data / "fundus/orvs/Images").iterdir())[:PHOTOS]
        sets["8 MP jpg (HRF)"] = sorted((data / "fundus/hrf/images").iterdir())[-PHOTOS:]
    return sets


def folder_of(files: Sequence[Path], folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index, file in enumerate(files):
        shutil.copyfile(file, folder / f"{index}{file.suffix}")
    return folder


def benchmark(scratch: Path, data: Path | None, repeats: int) -> None:
    stock, out = BasicUNet(spatial_dims=2).eval(), scratch / "out"
    with torch.inference_mode():
        stock_photo = median_seconds(lambda: stock(torch.rand(1, 1, 1024, 1024)), repeats)
        stock_scan = median_seconds(lambda: stock(torch.rand(1, 1, 496, 768)), repeats)
    print(
        f"Stock MONAI on {torch.get_num_threads()} threads: {stock_photo:.2f} s a photo, {stock_scan:.2f} s a B-scan.\n"
    )
    print("| interface | input | seconds | times stock MONAI | peak MB |\n|---|---|---|---|---|")

    def line(interface: str, what: str, seconds: float, yardstick: float, megabytes: float | None = None) -> None:
        peak = f"{megabytes:.0f}" if megabytes else ""
        print(f"| {interface} | {what} | {seconds:.2f} | {yardstick / seconds:.1f} | {peak} |", flush=True)

    def command(job: str, *arguments: object) -> tuple[float, float]:
        return process(["-m", "retina_networks", job, *arguments, "-o", out], out, repeats)

    def bundle(job: str, folder: Path, *arguments: str) -> tuple[float, float]:
        root = shipped_bundle(job)
        settings = ["--bundle_root", root, "--dataset_dir", folder, "--output_dir", out, *arguments]
        return process(
            ["-m", "monai.bundle", "run", "--config_file", root / "configs/inference.json", *settings], out, repeats
        )

    def each_further(interface: str, name: str, files: list[Path], call: Callable[[Path], tuple[float, float]]) -> None:
        few, _ = call(folder_of(files[:2], scratch / "in"))
        many, megabytes = call(folder_of(files + files[:2], scratch / "in"))
        line(interface, f"each further photo, {name}", (many - few) / len(files), stock_photo, megabytes)

    sets = photo_sets(scratch, data)
    usual, largest = sets["2 MP png"], sets["24 MP jpg"]
    for name, files in sets.items():
        each_further("command", name, files, lambda folder: command("vessels", folder))
    for name, files in (("2 MP", usual), ("24 MP", largest)):
        seconds, megabytes = command("vessels", files[0])
        line("command", f"one photo, {name}, with start-up", seconds, stock_photo, megabytes)
        line(
            "Python",
            f"one photo, {name}, warm",
            median_seconds(partial(segment_vessels, files[0]), repeats),
            stock_photo,
        )
    each_further("bundle", "2 MP png", usual, lambda folder: bundle("vessels", folder))

    volume = data / "oct/duke_dme/volumes/subject01" if data else scratch / "volume"
    if not data:
        volume.mkdir()
        for index, scan in enumerate(synthetic_volume(61, 496, 768)[0]):
            Image.fromarray(scan).save(volume / f"{index}.png")
    first, *others = map(Image.fromarray, synthetic_volume(128, 512, 512)[0].repeat(2, axis=1))
    first.save(cube := scratch / "cube.tif", save_all=True, append_images=others)
    cube_yardstick = 128 * stock_scan * 512 * 1024 / (496 * 768)
    for interface, what, (seconds, megabytes), yardstick in (
        (
            "command",
            "61 scans of 768x496, with start-up",
            command("layers", volume, "--volume", *SPACING),
            61 * stock_scan,
        ),
        (
            "command",
            "128 scans of 512x1024, with start-up",
            command("layers", cube, "--spacing-um", 1.94, 12.5, 50),
            cube_yardstick,
        ),
        ("bundle", "61 scans, with start-up", bundle("layers", volume, "--volume", "True"), 61 * stock_scan),
    ):
        line(interface, what, seconds, yardstick, megabytes)
    line("Python", "61 scans, warm", median_seconds(lambda: segment_layers(volume), repeats), 61 * stock_scan)
    middle = sorted(volume.iterdir())[30]
    line("Python", "one B-scan, warm", median_seconds(lambda: segment_layers(middle), 3 * repeats), stock_scan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark(Path(folder), options.data, options.repeats)
