"""The shape that every system has.

Settings train a `System` without speaker labels. The system summarises recordings, and fits a
`Scorer` to labelled ones. The scorer pools summaries into speakers and compares many with many.

Training does both again for each fold, to get scores of speakers that the system has never met:
a background model or a subspace that has heard someone scores them quite differently.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis, Step
from earwitness.parallel.dataset import Addable, Dataset


class Scorer[SummaryT: Addable, SpeakerT, ProbeT](Stored, ABC):
    """Compares recordings by their summaries. Speakers and probes must be storable."""

    @abstractmethod
    def enrol(self, summaries: Sequence[SummaryT]) -> SpeakerT:
        """Pool one speaker's recordings."""

    @abstractmethod
    def probe(self, summary: SummaryT) -> ProbeT:
        """Do the part of scoring that depends on the test recording alone."""

    @abstractmethod
    def score(self, speakers: Sequence[SpeakerT], probes: Sequence[ProbeT]) -> Floats:
        """Finite scores, higher for likelier matches: (speakers, probes).

        A score depends on its own speaker and probe only, and is 0 where there is no evidence.
        """

    def cues(self, side: SpeakerT | ProbeT) -> tuple[float, ...]:
        """Numbers about one side alone, by which a fusion of format 1 trusts its scores."""
        return ()

    def likeness(self, speakers: Sequence[SpeakerT], probes: Sequence[ProbeT]) -> Floats | None:
        """Similarities that no cohort has normalised, if any: (speakers, probes, kinds).

        They tell fusion whether a high score could come from a shared setting instead of a voice.
        """
        return None

    def sketch(self, side: SpeakerT | ProbeT) -> Floats | None:
        """A short vector whose dot products roughly rank speakers for a probe, if there is one."""
        return None

    def estimate(
        self, products: Floats, cues: Floats, probe: ProbeT
    ) -> tuple[Floats, Floats | None]:
        """Roughly `score` and `likeness` for one probe, from the speakers' sketches and `cues`.

        `products` are those of each speaker's sketch with the probe's.
        """
        return products, None

    def adapted(
        self, system: System[SummaryT], data: Dataset[Analysis]
    ) -> Scorer[SummaryT, Any, Any]:
        """This scorer with its cohort, if it has one, moved towards a user's recordings."""
        return self


class System[SummaryT: Addable](Step[SummaryT]):
    """A step whose result summarises a recording. Summaries of a long recording's pieces add."""

    costly: ClassVar[bool] = True
    slow: ClassVar[bool] = False
    """Whether summaries take so long that it is fitted on the development recordings alone."""

    @abstractmethod
    def fit(self, data: Dataset[Analysis]) -> Scorer[SummaryT, Any, Any]:
        """Learn to compare, from recordings with speaker labels, each speaker's together."""


class SystemSettings(Stored, ABC):
    """What a system is to be."""

    impersonal: ClassVar[bool] = False
    """Whether `train` needs so few speakers that folds can share what the reserve teaches it."""

    @abstractmethod
    def train(self, data: Dataset[Analysis]) -> System[Any]:
        """Learn to summarise. Shared parts, such as a recogniser, come from `data.trained`."""
