"""A loaded model with its networks and threads: what every task runs on."""

import logging
import os
from collections.abc import Sequence
from typing import TypeAlias

from earwitness.audio.source import Audio, as_audio
from earwitness.base.errors import EarwitnessError, ModelError
from earwitness.base.types import PathLike
from earwitness.model.model import Model, load
from earwitness.model.voiceprint import Probe, Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workers import cores, start_workers
from earwitness.stats.detection import Costs
from earwitness.verdict import Verdict, judge

_log = logging.getLogger(__name__)

Networks: TypeAlias = PathLike | Sequence[PathLike] | None


class Engine:
    """Make one and keep it. It never changes, so any number of threads may use it at once.

    It holds nothing that needs closing. While a call runs, NumPy's BLAS keeps to one thread in
    the whole process, and afterwards it is as it was.

    Args:
        model: A model or its file; the bundled one if None.
        neural: The model's networks, as ONNX files or by name. Without one, its system is left out.
        jobs: Most threads that one call uses; one for each core if None.

    Attributes:
        model: The whole model, as its file has it.
        extractor: The model's, with only the systems that run here.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        neural: Networks = None,
        jobs: int | None = None,
    ) -> None:
        self.model, self.jobs = resolve(model), jobs
        self.backend = self.model.backend
        networks = [neural] if isinstance(neural, str | os.PathLike) else neural or []
        branch = self.backend.branches["telephone"]
        self.extractor = self.model.extractor.only(branch.scorers).using(networks)
        if not branch.only(self.extractor.systems["telephone"]).fusions:
            raise ModelError("the model cannot answer without its network", option="neural")

    @staticmethod
    def of(model: "AnyModel", neural: Networks = None) -> "Engine":
        """The engine that a task's arguments mean."""
        if isinstance(model, Engine):
            if neural is not None:
                raise EarwitnessError("an engine has its own networks; name them when it is made")
            return model
        engine = Engine(model, neural=neural)
        if model is not None:
            for name in engine.model.extractor.networks.keys() - engine.networks:
                if name in engine.backend.branches["telephone"].scorers:
                    _log.info("The model's %s system is not used, since no network was given", name)
        return engine

    @property
    def networks(self) -> dict[str, str]:
        """Where each network in use is, by the name of its system."""
        return {key: s.network.name for key, s in self.extractor.networks.items() if s.network}

    def summarise(self, *recordings: Audio) -> list[Summary]:
        """A summary of each recording, made side by side."""
        audio, jobs = (
            [as_audio(each) for each in recordings],
            cores() if self.jobs is None else self.jobs,
        )
        with start_workers(min(jobs, len(audio) or 1)) as workers:
            return list(workers.map(self.extractor.summarise, audio))

    @one_blas_thread()
    def enrol(self, summaries: Sequence[Summary]) -> Speaker:
        """Pool one person's recordings."""
        return self.backend.enrol(summaries)

    @one_blas_thread()
    def probe(self, summary: Summary) -> Probe:
        """Make a recording ready to be tested against any number of speakers."""
        return self.backend.probe(summary)

    @one_blas_thread()
    def judge(
        self,
        speaker: Speaker,
        probe: Probe,
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> Verdict:
        """The verdict on one speaker and one probe."""
        return judge(self.backend, speaker, probe, costs, false_accept_rate)

    @one_blas_thread()
    def verify(
        self,
        a: Audio,
        b: Audio,
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> Verdict:
        """The verdict on two recordings."""
        first, second = self.summarise(a, b)
        speaker, probe = self.enrol([first]), self.probe(second)
        return self.judge(speaker, probe, costs=costs, false_accept_rate=false_accept_rate)


AnyModel: TypeAlias = Engine | Model | PathLike | None
"""What every task takes as its `model`. None is the bundled model."""


def resolve(model: AnyModel) -> Model:
    if isinstance(model, Engine):
        return model.model
    return model if isinstance(model, Model) else load(model)
