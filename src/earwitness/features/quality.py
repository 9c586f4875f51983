"""How much a recording can tell: its seconds of speech, its noise and its true bandwidth."""

from earwitness.base.stored import Stored
from earwitness.base.types import Hertz, Seconds


class Quality(Stored, tag="quality"):
    """How much speech a recording holds, and how clean and wide it is.

    Attributes:
        seconds: Of speech.
        snr: Level of the louder speech over the noise floor, in dB.
        bandwidth: Highest frequency that carries speech, whatever the file's header says.
    """

    seconds: Seconds
    snr: float
    bandwidth: Hertz

    def __add__(self, other: Quality) -> Quality:
        seconds = self.seconds + other.seconds
        share = other.seconds / seconds if seconds else 0.0
        return Quality(
            seconds,
            self.snr + share * (other.snr - self.snr),
            self.bandwidth + share * (other.bandwidth - self.bandwidth),
        )
