"""`retina evaluate`."""

from argparse import Namespace
from functools import partial

from retina_networks import __version__
from retina_networks.errors import RetinaError
from retina_networks.evaluation.layers import score_scan
from retina_networks.evaluation.run import Figures, score_cases, write_evaluation
from retina_networks.evaluation.vessels import score_photo
from retina_networks.inference.model import load_model
from retina_networks.io.cases import LOADERS, check_cases, single_scans
from retina_networks.io.data_list import Case
from retina_networks.io.datasets import find_cases
from retina_networks.io.given import Given

PRINTED = (
    *("dice", "precision", "recall", "specificity", "accuracy", "fov_accuracy", "vessel_roc_area", "cldice"),
    *("mean_layer_dice", "fluid_dice", "boundary_error_um", "dry_boundary_error_um", "boundary_error_px"),
    *("worst_thickness_error_um", "false_fluid_px", "crossing_column_share", "missed_column_share", "ok_share"),
)


def run(arguments: Namespace) -> int:
    if not 0.2 <= arguments.stretch <= 5:
        raise RetinaError("--stretch must lie between 0.2 and 5.")
    spacing = Given.checked(arguments.spacing_um, None, None, None).spacing
    cases = _chosen(find_cases(arguments.job, arguments.data), arguments.split, arguments.grader)
    cases = single_scans(arguments.job, cases)
    check_cases(cases, LOADERS[arguments.job])
    model = load_model(arguments.job, arguments.bundle, arguments.device)
    score = score_photo if arguments.job == "vessels" else partial(score_scan, given=spacing, stretch=arguments.stretch)
    about = {"version": __version__, "weights_sha256": model.weights_sha256, "grader": arguments.grader}
    by_set = score_cases(cases, partial(score, run=model.run))
    _print(write_evaluation(by_set, arguments.output, about | {"stretch": arguments.stretch}))
    print(f"All figures, curves and the worst cases: {arguments.output}")
    return 0


def _chosen(splits: dict[str, list[Case]], names: list[str] | None, grader: int) -> list[Case]:
    names = names or [name for name in ("test", "unseen") if splits.get(name)] or list(splits)
    if unknown := [name for name in names if name not in splits]:
        raise RetinaError(f"There is no split {unknown[0]!r}. Choose from: {', '.join(splits)}.")
    cases = [case for name in names for case in splits[name]]
    if grader == 2:
        cases = [case | {"label": case["second_label"], "grader": "2"} for case in cases if "second_label" in case]
        cases = [{key: value for key, value in case.items() if key != "boundaries"} for case in cases]
    if not cases:
        raise RetinaError("No case has a second grader's label." if grader == 2 else "There is no case to score.")
    return cases


def _print(figures: Figures) -> None:
    for dataset, found in figures.items():
        print(f"{dataset}  (95% interval over people)")
        for name in (name for name in PRINTED if name in found):
            value, low, high = found[name].values()
            print(f"  {name:26}{value:9.4f}" + ("" if low is None else f"  ({low:.4f} to {high:.4f})"))
