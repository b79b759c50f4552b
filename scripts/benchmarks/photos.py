"""Photos through the command, Python and the bundle."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bench import RATIO_COLUMNS, Bench, Cost, heading, ratio_row
from benchmarks.inputs import folder_of, photo
from retina_networks import segment_vessels

FURTHER = 12
MADE = ((600, "png"), (1411, "png"), (2450, "dcm"), (3870, "jpg"), (4900, "jpg"))


def run(bench: Bench) -> None:
    stock = bench.stock["vessels"]
    sets = {f"{side**2 / 1e6:.2g} MP {suffix}": [photo(bench.scratch, side, suffix)] * FURTHER for side, suffix in MADE}
    if bench.data:
        sets["8 MP jpg (HRF)"] = sorted((bench.data / "fundus/hrf/images").iterdir())[-FURTHER:]

    def each_further(interface: str, name: str, call: Callable[[Path], Cost]) -> None:
        few, many = (call(folder_of(bench.scratch, files)) for files in (sets[name][:2], sets[name] + sets[name][:2]))
        cost = Cost((many.seconds - few.seconds) / FURTHER, many.megabytes)
        ratio_row(interface, f"each further photo, {name}", cost, stock)

    heading("Photos", *RATIO_COLUMNS)
    for name in sets:
        each_further("command", name, partial(bench.command, "vessels"))
    for name in ("2 MP png", "24 MP jpg"):
        ratio_row("command", f"one photo, {name}, with start-up", bench.command("vessels", sets[name][0]), stock)
        ratio_row("Python", f"one photo, {name}, warm", bench.warm(partial(segment_vessels, sets[name][0])), stock)
        each_further("bundle", name, partial(bench.bundle, "vessels"))
