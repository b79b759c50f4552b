"""Find labelled cases: in a data list, in a data set as its publisher ships it, or in images/ and labels/."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retina_networks.errors import RetinaError
from retina_networks.io.data_list import Case, read_data_list
from retina_networks.io.formats import SUFFIXES, suffix_of
from retina_networks.io.sources import Job, natural_order
from retina_networks.io.types import Spacing

# For scoring in µm. Both sets come from a Spectralis, and their files hold no spacing.
PUBLISHED_SPACING = {"duke_dme": Spacing(axial_um=3.87, lateral_um=11.33), "miami_healthy": Spacing(axial_um=3.87)}


@dataclass(frozen=True)
class Layout:
    """Patterns on lower-case paths below DATA, without suffixes. The others are templates for `image`'s groups."""

    image: str
    label: str
    second_label: str = ""
    fov: str = ""
    subject: str = r"\g<name>"


TOP = r"(?P<top>(?:.*/)?)"
LAYOUTS = {
    "drive": Layout(
        TOP + r"images/(?P<name>\d\d)_(?P<part>training|test)",
        r"\g<top>1st_manual/\g<name>_manual1",
        r"\g<top>2nd_manual/\g<name>_manual2",
        r"\g<top>mask/\g<name>_\g<part>_mask",
    ),
    "stare": Layout(
        TOP + r"stare-images/(?P<name>im\d+)", r"\g<top>labels-ah/\g<name>.ah", r"\g<top>labels-vk/\g<name>.vk"
    ),
    "chase_db1": Layout(TOP + r"image_(?P<name>\d\d)[lr]", r"\g<0>_1stho", r"\g<0>_2ndho"),
    "hrf": Layout(
        TOP + r"images/(?P<name>\d\d_(?:h|g|dr))", r"\g<top>manual1/\g<name>", fov=r"\g<top>mask/\g<name>_mask"
    ),
    "fives": Layout(
        TOP + r"original/(?P<name>\d+_[adgn])", r"\g<top>ground truth/\g<name>", subject=r"\g<top>\g<name>"
    ),
}
IMAGE_FOLDERS = r"images?|imagestr"
LABEL_FOLDERS = r"labels?|labelstr|masks?|gt"
LABEL_ENDING = r"[_\-. ](?:label|mask|gt|seg)$"


def find_cases(job: Job, data: Path) -> dict[str, list[Case]]:
    """Return the cases of each split. Only data lists, DRIVE and FIVES have a `test` split."""
    listed = data if data.suffix.lower() == ".json" else data / f"{job}.json"
    if listed.is_file():
        return read_data_list(listed)
    if not data.exists():
        raise RetinaError(f"There is no such file or folder: {data}")
    files = _index(data)
    found = list(_published(files)) if job == "vessels" else list(_duke(files))
    if not any("label" in case for _, case in found):
        found = [("training", case) for case in _label_store(files) or _paired(files)]
    if not found:
        raise RetinaError(
            f"{data}: No labelled images were found. Give a data list, a publisher's layout, "
            "or a folder with images/ and labels/ whose files share their names."
        )
    splits = defaultdict(list)
    for split, case in found:
        splits[split].append(case)
    return dict(splits)


def _index(data: Path) -> dict[str, Path]:
    """Each readable file, under its lower-case path without a suffix."""
    files: dict[str, Path] = {}
    top, paths = (data, data.rglob("*")) if data.is_dir() else (data.parent, [data])
    for path in sorted(paths, key=natural_order):
        relative = path.relative_to(top)
        if suffix_of(path) in SUFFIXES and not any(part.startswith(".") for part in relative.parts):
            key = relative.as_posix().lower().removesuffix(suffix_of(path))
            if files.setdefault(key, path) != path:
                raise RetinaError(f"{path} and {files[key].name} share a name, so their labels cannot be told apart.")
    return files


def _published(files: dict[str, Path]) -> Iterator[tuple[str, Case]]:
    for dataset, layout in LAYOUTS.items():
        matches = [match for key in files if (match := re.fullmatch(layout.image, key))]
        if not any(match.expand(layout.label) in files for match in matches):
            continue
        for match in matches:
            case = {"dataset": dataset, "subject": match.expand(layout.subject), "image": str(files[match[0]])}
            for field in ("label", "second_label", "fov"):
                if path := files.get(match.expand(getattr(layout, field))):
                    case[field] = str(path)
            is_test = match.groupdict().get("part") == "test" or match["top"].split("/")[-2:] == ["test", ""]
            if "label" in case or not is_test:  # DRIVE's challenge keeps its test labels back.
                yield "test" if is_test else "training", case


def _duke(files: dict[str, Path]) -> Iterator[tuple[str, Case]]:
    from retina_networks.io.matlab import traced_scans

    for key, path in files.items():
        if suffix_of(path) == ".mat" and (match := re.fullmatch(TOP + r"subject_(\d+)", key)):
            for scan in traced_scans(path):
                both = {"image": str(path), "label": str(path), "second_label": str(path)}
                yield "training", {"dataset": "duke_dme", "subject": match[2], "scan": str(scan), **both}


def _label_store(files: dict[str, Path]) -> list[Case]:
    """MONAI Label keeps `labels/final/NAME` for each `NAME` that has been corrected."""
    names = [key.removeprefix("labels/final/") for key in files if key.startswith("labels/final/")]
    return [named_case(name, files[name], files[f"labels/final/{name}"]) for name in names if name in files]


def _paired(files: dict[str, Path]) -> list[Case]:
    def below(folders: str) -> dict[tuple[str, str], Path]:
        pattern = re.compile(TOP + f"(?:{folders})/(?P<name>.+)")
        return {(match["top"], match["name"]): path for key, path in files.items() if (match := pattern.fullmatch(key))}

    images, labels = below(IMAGE_FOLDERS), {}
    for folders in reversed(LABEL_FOLDERS.split("|")):  # Beside labels/, masks/ holds the fields of view.
        found = below(folders)
        labels.update({(top, re.sub(LABEL_ENDING, "", name)): path for (top, name), path in found.items()} | found)
    return [named_case(name, image, labels.get((top, name))) for (top, name), image in images.items()] if labels else []


def named_case(name: str, image: Path, label: Path | None) -> Case:
    """A subfolder is one person; else the name is, less an ending that tells the eye or the B-scan."""
    subject = (
        name.partition("/")[0]
        if "/" in name
        else re.sub(r"(?:[_\- ](?:b?scan_?\d+|o[ds]|[lr]|left|right))+$", "", name)
    )
    return {"subject": subject, "image": str(image)} | ({"label": str(label)} if label else {})
