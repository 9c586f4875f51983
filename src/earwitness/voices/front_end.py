"""The front ends that new models get. A model keeps its own, so no change here reaches it."""

from earwitness.features.analysis import FrontEnd
from earwitness.features.bandwidth import Bandwidth
from earwitness.features.energy import Energy
from earwitness.features.pitch import Pitch
from earwitness.voices.assessment import Assessment, WaryAssessment
from earwitness.voices.detector import MusicScreen, NetworkDetector, SpeechBandwidth
from earwitness.voices.speech import Audible, LevelDetector

FRONT_END = FrontEnd(
    NetworkDetector(), Audible(), Pitch(), Energy(), SpeechBandwidth(), Assessment()
)

PAPER_FRONT_END = FrontEnd(
    LevelDetector(), Audible(), Pitch(), Energy(), Bandwidth(), WaryAssessment(), MusicScreen()
)
"""The papers find speech by its energy."""
