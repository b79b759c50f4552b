"""`retina vessels` and `retina layers`."""

import os
from argparse import Namespace
from pathlib import Path

from retina_networks.batch.run import Summary, run_batch
from retina_networks.batch.work import Order, Settings
from retina_networks.errors import RetinaError
from retina_networks.io.given import Given
from retina_networks.io.types import check_distance

HINTS = {
    "axial_um": "row spacing, so thickness is in pixels. Give --spacing-um AXIAL [LATERAL [BETWEEN_SCANS]]",
    "lateral_um": "lateral spacing, so no areas or volumes. Give --spacing-um AXIAL LATERAL [BETWEEN_SCANS]",
    "between_scans_um": "distance between scans, so no ETDRS grid. Give --spacing-um AXIAL LATERAL BETWEEN_SCANS",
    "eye": "eye side, so no nasal and temporal fields. Give --eye OD|OS",
    "first_scan": "scan order, so no superior and inferior fields. Give --first-scan superior|inferior",
}


def run(arguments: Namespace) -> int:
    if missing := [str(path) for path in arguments.paths if not os.path.lexists(path)]:
        raise RetinaError(f"There is no such file or folder: {', '.join(missing)}")
    if arguments.command == "vessels":
        check_distance("--um-per-px", arguments.um_per_px)
        settings = Settings(job="vessels", um_per_px=arguments.um_per_px, dicom_seg=arguments.dicom_seg)
    else:
        given = Given.checked(arguments.spacing_um, arguments.eye, arguments.first_scan, arguments.pattern)
        settings = Settings(job="layers", given=given, dicom_seg=arguments.dicom_seg)
    order = Order(
        settings=settings,
        out=arguments.output.absolute(),
        bundle=arguments.bundle and arguments.bundle.absolute(),
        device=arguments.device,
    )
    summary = run_batch(
        arguments.paths, order, volumes=getattr(arguments, "volume", False), scheduler=arguments.scheduler
    )
    return finish(summary, arguments.output)


def finish(summary: Summary, out: Path) -> int:
    """Print the last lines, and return the exit status."""
    for row in summary.failures:
        print(f"Failed: {row['file']}: {row['reason']}")
    spacing = [name for name in HINTS if name in summary.lacking and name.endswith("_um")]
    for name in [*spacing[:1], *(name for name in ("eye", "first_scan") if name in summary.lacking)]:
        print(f"Some inputs have no {HINTS[name]}.")
    counts = ", ".join(f"{summary.statuses[status]} {status}" for status in ("ok", "doubtful", "failed"))
    reused = f" ({summary.reused} kept from an earlier run)" if summary.reused else ""
    print(f"{counts}, {summary.passed_over} passed over{reused}.")
    print(f"Table: {out / 'results.csv'}\nReport: {out / 'report.html'}")
    return 1 if summary.statuses["failed"] else 0
