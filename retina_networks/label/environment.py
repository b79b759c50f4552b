"""The environment that MONAI Label runs in: a thin layer over the user's own, so torch is not installed twice.

A plain `pip install monailabel` would pull gigabytes and downgrade NumPy and pydicom.
"""

import hashlib
import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from filelock import FileLock

from retina_networks.errors import RetinaError

MONAI_LABEL = "monailabel==0.8.5"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
# MONAI Label imports these at start, but calls them only for DICOMweb stores and its own writers.
# The first fails on pydicom 3, and the others take a gigabyte.
UNUSED_IMPORTS = ("pydicom_seg", "itk", "SimpleITK")


def server_python() -> Path:
    """Build the environment on first use, which downloads packages, and return its interpreter."""
    shared = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    identity = hashlib.sha256(
        repr((sys.version, shared, MONAI_LABEL, UNUSED_IMPORTS, REQUIREMENTS.read_text())).encode()
    ).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "retina-networks"
    root = cache / f"label-{identity[:12]}"
    paths = sysconfig.get_paths("venv", vars={"base": str(root), "platbase": str(root)})
    python = Path(paths["scripts"]) / ("python.exe" if os.name == "nt" else "python")
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / ".lock"):
        if not (root / "ready").exists():
            print(f"Installing MONAI Label, once, into {root}", file=sys.stderr)
            venv.create(root, clear=True, with_pip=True, symlinks=os.name != "nt")
            packages = Path(paths["purelib"])
            (packages / "shared.pth").write_text(
                "".join(f"import site; site.addsitedir({path!r})\n" for path in shared)
            )
            for name in UNUSED_IMPORTS:
                (packages / f"{name}.py").write_text('"""Empty: this server imports it, but never calls it."""\n')
            for arguments in (["-r", str(REQUIREMENTS)], ["--no-deps", MONAI_LABEL]):
                if subprocess.call(
                    [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
                ):
                    raise RetinaError("MONAI Label could not be installed; pip's message is above.")
            (root / "ready").touch()
    return python
