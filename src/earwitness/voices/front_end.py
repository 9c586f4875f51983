"""The front end that a new model gets. A model keeps its own, so no change here reaches it."""

from earwitness.features.analysis import FrontEnd
from earwitness.features.bandwidth import Bandwidth
from earwitness.features.energy import Energy
from earwitness.features.pitch import Pitch
from earwitness.voices.assessment import Assessment
from earwitness.voices.speech import Audible, LevelDetector

FRONT_END = FrontEnd(LevelDetector(), Audible(), Pitch(), Energy(), Bandwidth(), Assessment())
