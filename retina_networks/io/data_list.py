"""MONAI data lists: which labelled images train, validate and test."""

import json
import zlib
from collections import defaultdict
from pathlib import Path

from retina_networks.errors import RetinaError

Case = dict[str, str]
PATH_KEYS = ("image", "label", "second_label", "boundaries", "fov")


def read_data_list(path: str | Path, dataset_dir: str | Path | None = None) -> dict[str, list[Case]]:
    """Return the cases of each split, with paths resolved against `dataset_dir` or the list's own folder."""
    path = Path(path)
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise RetinaError(f"{path}: cannot read the data list: {error}") from None
    if not isinstance(content, dict):
        raise RetinaError(f'{path}: a data list looks like {{"training": [{{"image": ..., "label": ...}}]}}.')
    root = Path(dataset_dir or path.parent)
    return {
        split.strip().lower(): [
            _case(entry, root, f"{path}: entry {n} of {split!r}") for n, entry in enumerate(entries, 1)
        ]
        for split, entries in content.items()
        if isinstance(entries, list)
        and (split.lower() in ("training", "test") or any(isinstance(e, dict) for e in entries))
    }


def _case(entry: object, root: Path, where: str) -> Case:
    fields = {"image": entry} if isinstance(entry, str) else entry
    if isinstance(fields, dict):
        case = {key.strip().lower(): str(value).strip() for key, value in fields.items() if value not in (None, "")}
        if "image" in case:
            return case | {key: str(root / case[key].replace("\\", "/")) for key in PATH_KEYS if key in case}
    raise RetinaError(f'{where} names no "image".')


def person(case: Case) -> tuple[str, str]:
    """Without a subject, each image counts as a person of its own."""
    return case.get("dataset", ""), case.get("subject", case["image"])


def training_and_validation(splits: dict[str, list[Case]], validation_fraction: float) -> tuple[list[Case], list[Case]]:
    """Use the list's own `validation` split, or else hold out whole people from each data set's training cases."""
    cases = splits.get("training")
    if not cases:
        raise RetinaError('The data list has no "training" cases.')
    if validation := splits.get("validation"):
        if {person(case) for case in cases} & {person(case) for case in validation}:
            raise RetinaError('The data list has a subject in both "training" and "validation". Keep people apart.')
        return cases, validation
    people = defaultdict(list)
    # By a hash, so that the choice depends on neither the list's order nor the folder that holds the data.
    for dataset, subject in sorted(
        {person(case) for case in cases}, key=lambda p: (zlib.crc32(Path(p[1]).name.encode()), p)
    ):
        people[dataset].append((dataset, subject))
    held_out = set()
    if validation_fraction > 0:
        for members in people.values():
            held_out.update(members[: min(max(round(validation_fraction * len(members)), 1), len(members) - 1)])
    return [case for case in cases if person(case) not in held_out], [
        case for case in cases if person(case) in held_out
    ]
