"""The half of a model that turns audio into summaries."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from earwitness.audio.source import Signal, Source
from earwitness.base.errors import ModelError
from earwitness.base.stored import Stored
from earwitness.base.types import PathLike
from earwitness.features.analysis import Analyses, Analysis, FrontEnd
from earwitness.features.bands import Band
from earwitness.features.network import Network, open_network
from earwitness.hub.catalogue import EMBEDDERS
from earwitness.model.voiceprint import Summary, require_speech
from earwitness.systems.default.network import NetworkSystem
from earwitness.systems.system import System

type Systems = dict[str, System[Any]]


class Extractor(Stored, tag="extractor"):
    """Every setting and array that affects a summary. Calibration never changes it.

    Attributes:
        systems: Always for the telephone band, and for the full band if training had it.
    """

    front_end: FrontEnd
    systems: dict[Band, Systems]

    @property
    def fingerprint(self) -> str:
        """Extractors with one fingerprint make the same summaries."""
        return self.key

    @property
    def networks(self) -> dict[str, NetworkSystem]:
        """The systems that need a network from outside the model."""
        return networks_among(self.systems["telephone"])

    def only(self, names: Container[str]) -> Extractor:
        systems = {
            band: {name: system for name, system in own.items() if name in names}
            for band, own in self.systems.items()
        }
        return replace(self, systems=systems)

    def using(self, networks: Sequence[Network | PathLike]) -> Extractor:
        """The systems that can run on these networks. A network that none can use is refused."""
        found: Systems = {}
        for each in networks:
            network = each if isinstance(each, Network) else self._open(each)
            systems = self.networks.items()
            own = {name: s.on(network) for name, s in systems if s.runs_on(network)}
            if not own:
                raise self._other_network(network.name)
            found |= own
        kept = self.only(self.systems["telephone"].keys() - self.networks.keys() | found.keys())
        return replace(kept, systems={band: own | found for band, own in kept.systems.items()})

    def summarise(
        self,
        audio: Source | Signal,
        *,
        widest_only: bool = False,
        begun: Analyses | None = None,
    ) -> Summary:
        """Summarise a recording in each band that it has, in memory that its length hardly moves.

        With `widest_only`, a full-band recording is not also analysed in the telephone band.
        Analyses that are `begun` are used if they turn out to be of one of its pieces.
        """
        pieces, front_end = [], self.front_end
        for samples in front_end.pieces(audio):
            piece, most = Summary({}, {}), 0.0
            if begun is None or not np.array_equal(samples, begun.samples):
                begun = Analyses(samples, front_end)
            for band, analysis in self._bands(begun, widest_only):
                most = max(most, analysis.quality.seconds)
                if most >= front_end.least_in_piece:
                    own = summarise(self.systems[band], band, analysis)
                    piece = Summary(piece.parts | own.parts, piece.quality | own.quality)
            if piece.parts:
                pieces.append(piece)
        if not pieces:
            require_speech(audio, 0, front_end.least_speech)
        whole = reduce(add, pieces)
        if not whole.parts:  # its pieces differ in band
            return self.summarise(audio)
        require_speech(audio, whole.quality[whole.band].seconds, front_end.least_speech)
        return whole

    def _open(self, location: PathLike) -> Network:
        """Open a network, but download none that is plainly of no use."""
        if not self.networks:
            raise ModelError(f"{location}: the model was trained or calibrated without a network")
        published = EMBEDDERS.get(str(location))
        if published and not any(each.could_run_on(published) for each in self.networks.values()):
            raise self._other_network(published.name)
        return open_network(location)

    def _other_network(self, name: str) -> ModelError:
        own = ", ".join(system.title for system in self.networks.values())
        return ModelError(
            f"{name}: is not the network that the model was trained with ({own})",
            code="other_network",
        )

    def _bands(self, analyses: Analyses, widest_only: bool) -> Iterator[tuple[Band, Analysis]]:
        if "full" in self.systems:
            full = analyses.take("full")
            if full.bandwidth >= self.front_end.full_band:
                yield "full", full
                if widest_only:
                    return
            del full
        yield "telephone", analyses.take("telephone")


def summarise(systems: Systems, band: Band, analysis: Analysis) -> Summary:
    """These systems' summary of some audio in one band."""
    parts = {name: analysis[system] for name, system in systems.items()}
    return Summary({band: parts}, {band: analysis.quality})


def networks_among(systems: Mapping[str, System[Any]]) -> dict[str, NetworkSystem]:
    return {name: each for name, each in systems.items() if isinstance(each, NetworkSystem)}
