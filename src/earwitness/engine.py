"""A loaded model with its networks and threads: what every task runs on."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from earwitness.audio.held import hold_channels
from earwitness.audio.source import Audio, as_audio, stem
from earwitness.base.errors import EarwitnessError, ModelError
from earwitness.base.types import PathLike
from earwitness.features.network import Network, open_network
from earwitness.hub.catalogue import DEFAULT, KNOWN, NONE, SEGMENTATION
from earwitness.hub.fetch import fetch
from earwitness.hub.notices import going_without
from earwitness.model.extractor import Extractor
from earwitness.model.listener import Heard, Listener, choose
from earwitness.model.model import Model, load
from earwitness.model.pair import Pair
from earwitness.model.pooled import Pooled, facing, pool
from earwitness.model.voiceprint import Probe, Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workers import cores, start_workers
from earwitness.stats.detection import Costs
from earwitness.systems.default.network import NetworkSystem
from earwitness.verdict import SeveralVoices, Verdict, judge, outcome
from earwitness.voices.diarization import Diarization, Voice
from earwitness.voices.diarizer import DIARIZER
from earwitness.voices.overlap import Segmentation

type Networks = PathLike | Sequence[PathLike] | None
"""ONNX files or known names, all of which must be had; "none" or an empty list for no network.

None is the default: each network of the model's that can be had.
"""


class Engine:
    """Make one and keep it. It never changes, so any number of threads may use it at once.

    It holds nothing that needs closing. While a call runs, NumPy's BLAS keeps to one thread in
    the whole process, and afterwards it is as it was.

    Args:
        model: A model or its file; the bundled one if None.
        neural: The model's networks, as ONNX files or by name, or "none". By default it takes those
            that can be had, downloading CAM++ if need be, and leaves out the systems of the rest.
        jobs: Most threads that one call uses; one for each core if None.

    Attributes:
        model: The whole model, as its file has it.
        extractor: The model's, with only the systems that run here.
        goes_without: Whether a network that is wanted by default could not be had.
        listener: That extractor, behind a diarizer that has CAM++ if the extractor does.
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
        branch = self.backend.branches["telephone"]
        self.extractor, missing = _with_networks(self.model.extractor.only(branch.scorers), neural)
        if not branch.only(self.extractor.systems["telephone"]).fusions:
            message = ": ".join(["the model cannot answer without its network", *missing])
            raise ModelError(message, option="neural")
        for reason in missing:
            going_without(reason)
        self.goes_without = bool(missing)
        self._neural = neural is None or bool(self.extractor.networks)
        at_hand = (s.network for s in self.extractor.networks.values() if s.title == DEFAULT)
        self.listener = Listener(self.extractor, replace(DIARIZER, network=next(at_hand, None)))

    @staticmethod
    def of(model: AnyModel, neural: Networks = None) -> Engine:
        """The engine that a task's arguments mean."""
        if isinstance(model, Engine):
            if neural is not None:
                raise EarwitnessError("an engine has its own networks; name them when it is made")
            return model
        return Engine(model, neural=neural)

    @property
    def networks(self) -> dict[str, str]:
        """Where each network in use is, by the name of its system."""
        return {key: s.network.name for key, s in self.extractor.networks.items() if s.network}

    @property
    def network_names(self) -> dict[str, str]:
        """What results call each network in use, by the name of its system."""
        return {key: system.title for key, system in self.extractor.networks.items()}

    @one_blas_thread()
    def diarize(self, audio: Audio) -> Diarization:
        """Who spoke when. The segmentation network is fetched when this is first called."""
        audio, diarizer = as_audio(audio), self.listener.diarizer
        channels = hold_channels(audio)
        if self._neural and len(channels) == 1 and audio.voices != 1:
            diarizer = replace(diarizer, segmentation=_segmentation())
        voices, duration = diarizer.find(channels)
        used = {DEFAULT: diarizer.network, SEGMENTATION: diarizer.segmentation}
        networks = [name for name, network in used.items() if network]
        return Diarization(stem(audio), duration, tuple(choose(voices, audio)), networks)

    def hear(self, *recordings: Audio) -> list[list[Heard]]:
        """The voices of each recording with their summaries, made side by side."""
        return self.side_by_side(self.listener.hear, [as_audio(each) for each in recordings])

    def summarise(self, *recordings: Audio) -> list[Summary]:
        """A summary of each recording as one person, made side by side."""
        return self.side_by_side(self.extractor.summarise, [as_audio(each) for each in recordings])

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
        return judge(self.backend, speaker, probe, self.network_names, costs, false_accept_rate)

    def judge_voices(
        self,
        known: Iterable[tuple[Voice | None, Pooled]],
        heard: Sequence[Heard],
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> list[Verdict]:
        """The verdict on each known voice with each that was heard, for `outcome` to sum up.

        A person who is enrolled, or pooled from several recordings, has None for a voice.
        """
        probes = [(each.voice, self.probe(each.summary)) for each in heard]
        judged = partial(self.judge, costs=costs, false_accept_rate=false_accept_rate)
        return [
            replace(judged(facing(pooled, probe), probe), matched=(ours, theirs))
            for ours, pooled in known
            for theirs, probe in probes
        ]

    @one_blas_thread()
    def verify(
        self,
        a: Audio,
        b: Audio,
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> Verdict:
        """The verdict on two recordings, without any audio that both of them contain."""
        pair = Pair.of(self.listener, self.side_by_side, as_audio(a), as_audio(b), alone=True)
        first, second = pair.heard
        known = [(each.voice, pool(self.backend, [each.summary])) for each in first]
        pairs = self.judge_voices(known, second, costs=costs, false_accept_rate=false_accept_rate)
        found = outcome(
            self.backend,
            pairs,
            false_accept_rate,
            shared=pair.shared,
            identical=pair.identical,
            as_one=pair.as_one,
        )
        if isinstance(found, SeveralVoices):
            raise found
        return found

    def side_by_side[T, R](self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Map a function over some items, on this engine's threads."""
        jobs = cores() if self.jobs is None else self.jobs
        with start_workers(min(jobs, len(items) or 1)) as workers:
            return list(workers.map(work, items))


type AnyModel = Engine | Model | PathLike | None
"""What every task takes as its `model`. None is the bundled model."""


def resolve(model: AnyModel) -> Model:
    if isinstance(model, Engine):
        return model.model
    return model if isinstance(model, Model) else load(model)


def _with_networks(extractor: Extractor, neural: Networks) -> tuple[Extractor, list[str]]:
    """The systems that will run, and why each network that is wanted by default will not."""
    if neural is not None:
        given = [neural] if isinstance(neural, str | os.PathLike) else neural
        return extractor.using([each for each in given if each != NONE]), []
    found, missing = [], []
    for system in extractor.networks.values():
        try:
            found.append(_default_network(system))
        except ModelError as error:
            missing.append(str(error))
    return extractor.using(found), missing


def _default_network(system: NetworkSystem) -> Network:
    if system.published is None:
        raise ModelError(f"the model was trained with {system.name}, whose file was not given")
    network = open_network(system.published.name, asked=False)
    if not system.runs_on(network):
        raise ModelError(
            f"the {network.name} here is not the network that the model was trained with"
        )
    return network


def _segmentation() -> Segmentation | None:
    try:
        return Segmentation(fetch(KNOWN[SEGMENTATION], asked=False))
    except ModelError as error:
        going_without(str(error))
        return None
