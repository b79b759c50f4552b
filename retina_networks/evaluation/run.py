"""Score a model on many cases, and write the tables, plots and pictures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.figure import Figure as Plot
from tqdm import tqdm

from retina_networks.batch.table import write_table
from retina_networks.evaluation.layers import MEANS_OF
from retina_networks.evaluation.scores import Figure, Scores, areas, curves, pooled_histograms, summarise
from retina_networks.inference.cores import allowed_cores, workers
from retina_networks.io.atomic import atomically, write_json
from retina_networks.io.data_list import Case

WORST_SHOWN = 3
Figures = dict[str, dict[str, Figure]]  # By data set, then by name.


def score_cases(cases: Sequence[Case], score: Callable[[Case], Scores]) -> dict[str, list[tuple[Case, Scores]]]:
    """Group by data set. Only each set's worst cases keep their pictures."""
    by_set: dict[str, list[tuple[Case, Scores]]] = defaultdict(list)
    pictured: dict[str, list[Scores]] = defaultdict(list)
    with workers(min(allowed_cores(), 8)) as pool:
        scored = tqdm(pool.map(score, cases), total=len(cases), unit="image", leave=False)
        for case, scores in zip(cases, scored, strict=True):
            name = case.get("dataset", "all")
            by_set[name].append((case, scores))
            pictured[name] = sorted([*pictured[name], scores], key=lambda scores: scores.rank)
            if len(pictured[name]) > WORST_SHOWN:
                pictured[name].pop().picture = b""
    return by_set


def figures_of(by_set: dict[str, list[tuple[Case, Scores]]]) -> Figures:
    return {name: summarise([scores for _, scores in scored], MEANS_OF) for name, scored in by_set.items()}


def write_evaluation(by_set: dict[str, list[tuple[Case, Scores]]], out: Path, about: dict[str, object]) -> Figures:
    figures = figures_of(by_set)
    write_json(out / "metrics.json", {**about, "datasets": figures})
    rows = [
        {"dataset": name, "metric": metric, **figure} for name in figures for metric, figure in figures[name].items()
    ]
    write_table(out / "metrics.csv", ["dataset", "metric", "value", "low", "high"], rows)
    cases = [
        {"file": case["image"], "scan": case.get("scan"), "dataset": name, **scores.worst}
        | {metric: above / below for metric, (above, below) in scores.ratios.items() if below}
        for name, scored in by_set.items()
        for case, scores in scored
    ]
    write_table(out / "cases.csv", list(dict.fromkeys(column for row in cases for column in row)), cases)
    for name, scored in by_set.items():
        stem = "".join(letter if letter.isalnum() else "_" for letter in name)
        _plot_curves([scores for _, scores in scored], out / f"{stem}_curves.png")
        for place, (_, scores) in enumerate(sorted(scored, key=lambda pair: pair[1].rank)[:WORST_SHOWN], 1):
            with atomically(out / f"{stem}_worst_{place}.png") as partial:
                partial.write_bytes(scores.picture)
    return figures


def _plot_curves(cases: list[Scores], path: Path) -> None:
    plot = Plot(figsize=(10, 4.6), layout="constrained")
    roc, precision_recall = plot.subplots(1, 2)
    for name, counts in pooled_histograms(cases).items():
        if area := areas(counts):
            rate, recall, precision = curves(counts).values()
            roc.plot(rate, recall, label=f"{name} ({area['roc_area']:.4f})")
            precision_recall.plot(recall, precision, label=f"{name} ({area['pr_area']:.4f})")
    roc.set(title="ROC curve (area)", xlabel="False positive rate", ylabel="Recall")
    precision_recall.set(title="Precision and recall (area)", xlabel="Recall", ylabel="Precision")
    roc.legend(loc="lower right")
    precision_recall.legend(loc="lower left")
    with atomically(path) as partial:
        plot.savefig(partial, dpi=110)
