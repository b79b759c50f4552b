"""MONAI Label looks for its app in a file of this name."""

from pathlib import Path
from typing import Any

from monailabel.interfaces.app import MONAILabelApp
from monailabel.tasks.activelearning.random import Random

from retina_networks import __version__
from retina_networks.label.store import GuardedStore
from retina_networks.label.tasks import LeastCertain, Models, Segment, Train


class RetinaApp(MONAILabelApp):
    def __init__(self, app_dir: str, studies: str, conf: dict[str, str]) -> None:
        job: Any = conf["job"]
        self.jobs: list[Any] = [job, "layers" if job == "vessels" else "vessels"]
        given = {job: Path(conf["bundle"])} if "bundle" in conf else {}
        self.models = Models(Path(studies) / ".retina", given, conf.get("device"))
        super().__init__(app_dir, studies, conf, "retina-networks", "Retinal vessels, layers and fluid", __version__)

    def init_datastore(self) -> GuardedStore:
        return GuardedStore(self.studies)

    def init_infers(self) -> dict[str, Segment]:
        return {job: Segment(job, self.models) for job in self.jobs}

    def init_trainers(self) -> dict[str, Train]:
        return {job: Train(job, self.models) for job in self.jobs}

    def init_strategies(self) -> dict[str, Any]:
        return {"least_certain": LeastCertain(self.jobs[0], self.models), "random": Random()}

    def next_sample(self, request: dict[str, Any]) -> dict[str, Any]:
        return super().next_sample(request | {"strategy": request.get("strategy") or "least_certain"})
