"""Reading format 1, in models and in stores.

Format 1 named classes, and left many settings to the code of its release. Here each class gets its
tag, and each of those settings is written out, and nothing here may ever be tuned. Only one part
comes from today's code: a screen that cuts music out, and leaves plain speech as it is.
"""

import math
from typing import Any

from earwitness.voices.detector import MusicScreen

type Node = dict[str, Any]


def _node(tag: str, **fields: Any) -> Node:
    return {"tag": tag, "fields": fields}


_TAGS = {
    "Framing": "framing",
    "Filterbank": "filterbank",
    "FrontEnd": "cepstra",
    "Quality": "quality",
    "Moments": "moments",
    "Selection": "selected-frames",
    "Eigenchannels": "eigenchannels",
    "MixtureSettings": "mixture-settings",
    "Mixture": "mixture",
    "Hmm": "hmm",
    "Perceptron": "perceptron",
    "Ngrams": "ngrams",
    "Plda": "plda",
    "PldaSettings": "plda-settings",
    "Quantised": "byte-matrix",
    "UnitLoop": "unit-loop",
    "AlispRecogniser": "alisp-recogniser",
    "MlpRecogniser": "mlp-recogniser",
    "PhoneRecogniser": "phone-recogniser",
    "PhoneSyllables": "phone-syllables",
    "ValleySyllables": "valley-syllables",
    "SpeechFrames": "speech-frames",
    "Background": "background-settings",
    "SexDetector": "sex-detector",
    "BothSexes": "by-sex-summary",
    "SexedScorer": "by-sex-scorer",
    "SexedSystem": "by-sex-system",
    "SexedSegmenter": "by-sex-segmenter",
    "Point": "cosine-point",
    "CosineScorer": "cosine-scorer",
    "Discriminant": "discriminant",
    "Backend": "discriminant",
    "Observed": "gmm-summary",
    "LikelihoodScorer": "gmm-scorer",
    "LikelihoodSystem": "gmm-system",
    "Aligner": "aligner",
    "AlignedMoments": "aligned-moments",
    "Alignment": "alignment-settings",
    "MaskedFilterbank": "masked-filterbank",
    "Trajectories": "trajectories",
    "Compensation": "supervector-projection",
    "SupervectorSystem": "supervector-system",
    "SupervectorSettings": "supervector-settings",
    "Extractor": "ivector-projection",
    "IvectorSystem": "ivector-system",
    "IvectorSettings": "ivector-settings",
    "Embedding": "embedding",
    "NeuralProjection": "network-projection",
    "NeuralSystem": "network-system",
    "ProsodySummary": "prosody-summary",
    "TraitScale": "trait-scale",
    "ProsodyScorer": "prosody-scorer",
    "ProsodySystem": "prosody-system",
    "ProsodySettings": "prosody-settings",
    "PitchRange": "pitch-range",
    "Movement": "movement",
    "Slopes": "slopes",
    "Rhythm": "rhythm",
    "Combiner": "combiner",
    "Contours": "contours",
    "Durations": "durations",
    "ProjectedStream": "projected-stream",
    "UnitFrames": "unit-frames",
    "IdiolectScorer": "idiolect-scorer",
    "IdiolectSystem": "idiolect-system",
    "LanguageModelScorer": "language-model-scorer",
    "LanguageModelSystem": "language-model-system",
    "SegmentalSpeaker": "segmental-speaker",
    "SegmentalScorer": "segmental-scorer",
    "SegmentalSystem": "segmental-system",
    "Scale": "scale",
    "Logistic": "logistic",
    "Svm": "svm",
    "Guard": "guard",
    "Validation": "validation",
    "Fusion": "fusion",
    "Branch": "branch",
}
_RENAMED = {
    **{name: {"front_end": "cepstra"} for name in ("AlispRecogniser", "PhoneRecogniser")},
    **{name: {"front_end": "cepstra"} for name in ("SpeechFrames", "UnitFrames")},
    "NeuralSystem": {"network": "name", "probe": "signature"},
    "ProsodyScorer": {"backend": "discriminant"},
}

_FRAMING = _node("framing", window=0.02, taper="hamming", preemphasis=0.97, remove_dc=False)
_BANK = _node(
    "filterbank",
    framing=_FRAMING,
    filters=24,
    low=300.0,
    high=3400.0,
    scale="mel",
    power=False,
    floor=1.0,
    trim_edges=True,
    warp=None,
)
_MFCC = _node("cepstra", bank=_BANK, count=15, lifter=22, delta_energy=False, normalise="mean")
_FLOOR = _node(
    "noise-floor", level=_node("level", framing=_FRAMING, band=[200.0, 3600.0]), reach=150
)
_NO_CAUTION = _node("caution", same=1.0, different=1.0)
_VALLEYS = {"valley": 2.0, "least_voiced": 3}

_FRONT_END = _node(
    "front-end",
    speech=_node(
        "level-detector",
        floor=_FLOOR,
        margin=6.0,
        depth=35.0,
        shortest=5,
        reach=25,
        tone_reach=50,
        tone_share=0.93,
    ),
    audible=_node("audible", floor=_FLOOR, reach=10, margin=2.5),
    pitch=_node(
        "amdf-pitch",
        lowest=60.0,
        highest=450.0,
        cutoff=1300.0,
        silence=0.05,
        unvoiced=0.5,
        octave=0.03,
        jump=0.7,
        switch=0.3,
        usual=0.5,
        stray=0.3,
        clear=0.2,
    ),
    energy=_node("energy", window=0.032),
    bandwidth=_node("bandwidth", frames=600, step=125.0, rise=11.0, depth=60.0),
    quality=_node(
        "wary-assessment",
        floor=_FLOOR,
        bank=_BANK,
        least_voiced=0.05,
        least_movement=1.6,
        cleanest=60.0,
    ),
    screen=MusicScreen(),
    level=3000.0,
    full_band=6500.0,
    piece=300.0,
    least_in_piece=0.3,
    least_speech=1.0,
)

_ADDED: dict[str, Node] = {
    "AlispRecogniser": {"long_pause": 20},
    "Combiner": {"skip": 0.2},
    "CosineScorer": {"least_spread": 0.005},
    "Discriminant": {"whitening": None},
    "Fusion": {"inherited": None},
    "Guard": {"neutral": math.log(2)},
    "MlpRecogniser": {"bank": _BANK, "shortest_pause": 10},
    "Movement": {"trust": 15.0},
    "NeuralSystem": {"window": 20.0, "margin": 15, "ample": None},
    "PhoneRecogniser": {"shortest_pause": 10},
    "ProsodyScorer": {"least_voiced": 20},
    "ProsodySettings": {
        "tracking": _node(
            "tracking",
            syllables=_node("valley-syllables", names=["syllable"], **_VALLEYS),
            margin=30,
            depth=25.0,
        ),
        "least_voiced": 20,
    },
    "SexDetector": {"stream": _node("speech-frames", cepstra=_MFCC)},
    "Svm": {"gamma": 0.1},
    "Trajectories": {"usual_pitch": 15.0},
    "ValleySyllables": _VALLEYS,
}


def migrate(node: Any, *, pooled: bool = False) -> Any:
    """A tree of format 1 in today's format. One that is in today's already stays as it is.

    Format 1 had one class for a recording's summary and a speaker: `pooled` says which is meant.
    """
    match node:
        case {"class": name, "fields": content}:
            renamed = _RENAMED.get(name, {})
            fields = {renamed.get(key, key): migrate(value) for key, value in content.items()}
            return _object(name, fields, pooled)
        case {"dict": content}:
            return {"dict": {key: migrate(value) for key, value in content.items()}}
        case list():
            return [migrate(value) for value in node]
    return node


def _object(name: str, fields: Node, pooled: bool) -> Node:
    if name == "Model":
        branches = fields.pop("branches")
        systems = {band: each["fields"].pop("systems") for band, each in branches["dict"].items()}
        extractor = _node("extractor", front_end=_FRONT_END, systems={"dict": systems})
        backend = _node("backend", branches=branches)
        return _node("model", extractor=extractor, backend=backend, **fields)
    if name == "Voiceprint":
        if pooled:
            return _node("speaker", **fields)
        return _node("summary", parts=fields["parts"], quality=fields["quality"])
    if name == "Fusion":
        fields |= {"cued": fields["systems"], "likened": [], "caution": _NO_CAUTION, "plain": None}
    if name == "NeuralSystem":
        del fields["plda"]  # a setting of training, which no summary depends on
    return {"tag": _TAGS[name], "fields": fields | _ADDED.get(name, {})}
