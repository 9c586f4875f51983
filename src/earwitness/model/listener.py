"""A recording as a set of voices, each with its summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from earwitness.audio.held import cut, hold_channels
from earwitness.audio.reader import read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import AudioError
from earwitness.base.stored import digest
from earwitness.base.types import Floats, Seconds
from earwitness.features.analysis import Analyses
from earwitness.model.extractor import Extractor
from earwitness.model.voiceprint import Summary
from earwitness.voices.diarization import Voice
from earwitness.voices.diarizer import Diarizer
from earwitness.wording import describe_voices

WITHOUT_SPEECH = ("no_speech", "too_little_speech")
_GLANCE: Seconds = 10


@dataclass(frozen=True)
class Heard:
    """One voice of a recording, and what the extractor made of it.

    Attributes:
        whole: Whether the summary is of the whole recording, which holds no other voice.
    """

    voice: Voice
    summary: Summary
    whole: bool = False


@dataclass(frozen=True)
class Listener:
    """An extractor with a diarizer before it. It can be sent to another process."""

    extractor: Extractor
    diarizer: Diarizer

    @property
    def key(self) -> str:
        """Listeners with one key hear the same."""
        return digest([self.extractor, self.diarizer, self.diarizer.network is not None])

    def begins_wide(self, audio: Source | Signal) -> bool:
        """A quick guess at whether a recording will be heard in the full band."""
        front_end, start = self.extractor.front_end, next(read_pieces(audio, seconds=_GLANCE))
        return front_end.analyse(start, "full")[self.diarizer.bandwidth] >= front_end.full_band

    def hear(self, audio: Source | Signal, *, widest_only: bool = False) -> list[Heard]:
        """Each voice that has enough speech, or only the recording's chosen `talker`.

        A recording of one voice is summarised whole, exactly as `Extractor.summarise` does.
        """
        return self.hear_channels(hold_channels(audio), widest_only=widest_only)

    def hear_channels(
        self, channels: Sequence[Source | Signal], *, widest_only: bool = False
    ) -> list[Heard]:
        """`hear`, given a recording's `hold_channels`."""
        audio, last = channels[0], list[Analyses]()

        def analyse(samples: Floats) -> Analyses:
            last[:] = [Analyses(samples, self.extractor.front_end)]
            return last[0]

        voices, _ = self.diarizer.find(channels, analyse)
        if len(voices) < 2 and len(channels) == 1:
            summary = self.extractor.summarise(audio, widest_only=widest_only, begun=last.pop())
            return [Heard(choose(voices or [Voice("1", (), ())], audio)[0], summary, whole=True)]
        last.clear()
        return self.hear_voices(channels, choose(voices, audio), widest_only=widest_only)

    def hear_voices(
        self,
        channels: Sequence[Source | Signal],
        voices: Sequence[Voice],
        *,
        widest_only: bool = False,
    ) -> list[Heard]:
        """Those of these voices that have enough speech, each from its own turns."""
        heard: list[Heard] = []
        refusal = AudioError(f"{channels[0]}: has no speech on any channel", code="no_speech")
        for voice in sorted(voices, key=lambda voice: voice.seconds):
            own = cut(channels[(voice.channel or 1) - 1], voice.alone or voice.turns)
            if isinstance(own, Signal):
                own = replace(own, name=f"{own} (voice {voice.name})")
            try:
                heard.append(Heard(voice, self.extractor.summarise(own, widest_only=widest_only)))
            except AudioError as error:
                if error.code not in WITHOUT_SPEECH:
                    raise
                refusal = error
        if not heard:
            raise refusal
        return sorted(heard, key=lambda each: voices.index(each.voice))


def choose(voices: Sequence[Voice], audio: Source | Signal) -> Sequence[Voice]:
    """The voice that a recording's `talker` names, or all of them if it names none."""
    if audio.talker is None or not voices:
        return voices
    if chosen := [voice for voice in voices if voice.name == audio.talker]:
        return chosen
    raise AudioError(
        f"{audio}: has no voice {audio.talker!r}; it has {describe_voices(voices)}",
        code="no_such_talker",
        option="talker",
    )
