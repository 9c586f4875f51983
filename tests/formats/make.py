"""Write a store and a model in today's formats, with the scores that they give.

    PYTHONPATH=tests python tests/formats/make.py

Run it once, when a format's version rises. The files of earlier versions must never change.
The model is tiny, but holds every kind of part that a model can.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from long_voiceprints import long_voiceprints
from voices import write_corpus

import earwitness
from earwitness.model.file import VERSION as MODEL_VERSION
from earwitness.stats.em import MixtureSettings
from earwitness.store.database import VERSION as STORE_VERSION
from earwitness.store.voiceprints import seal
from earwitness.systems.by_sex import BySex, UnitsBySex
from earwitness.systems.catalogue import default_systems
from earwitness.systems.default.embedder import Embedder
from earwitness.systems.default.prosody import ProsodySettings
from earwitness.systems.default.traits import Movement, PitchRange, Rhythm, Slopes
from earwitness.systems.gmm import GmmSettings
from earwitness.systems.papers.kockmann import PAPER_PROSODY
from earwitness.systems.papers.segmental import SegmentalSettings
from earwitness.units.alisp import AlispSettings
from earwitness.units.mlp_phones import MlpPhoneSettings
from earwitness.units.phones import PhoneSettings
from earwitness.units.syllables import SyllableSettings
from earwitness.voices.ears import Ear
from earwitness.voices.front_end import FRONT_END

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


def tiny_embedder():
    """Each filter's peak, in place of the packaged network's three megabytes."""
    frames, output = (onnx.helper.make_tensor_value_info(n, 1, None) for n in ("frames", "output"))
    peak = onnx.helper.make_node("ReduceMax", ["frames"], ["output"], axes=[1], keepdims=0)
    graph = onnx.helper.make_graph([peak], "peaks", [frames], [output])
    opset = onnx.helper.make_opsetid("", 17)
    network = onnx.helper.make_model(graph, opset_imports=[opset], ir_version=8)
    return Embedder(Ear(np.frombuffer(network.SerializeToString(), np.uint8)), dimensions=64)


def tiny_settings():
    small, defaults = MixtureSettings(2), default_systems("telephone")
    alisp, phones = AlispSettings(units=4, gaussians=1), PhoneSettings(gaussians=1)
    syllables = SyllableSettings(MlpPhoneSettings(phones, hidden=(8,)))
    aligned = defaults["gmm"].alignment
    aligned = replace(aligned, guide=replace(aligned.guide, mixture=small))
    custom = {
        "embedder": tiny_embedder(),
        "gmm": BySex(GmmSettings(replace(GmmSettings().background, mixture=small))),
        "segmental": BySex(SegmentalSettings(UnitsBySex(alisp), small)),
        "prosody": replace(PAPER_PROSODY, syllables=syllables, mixture=small, eigenchannels=2),
        "traits": ProsodySettings((PitchRange(), Movement(4, 2, 1.0), Slopes((1,)), Rhythm())),
        "supervector": replace(defaults["gmm"], alignment=aligned, eigenchannels=4),
        "ivector": replace(defaults["ivector"], alignment=aligned, rank=6),
    }
    return replace(
        earwitness.Settings.of("paper"),
        systems=(*custom, "alisp.lm2", "alisp.idiolect2", "phone.state-duration"),
        custom=custom,
        alisp=alisp,
        phones=phones,
        syllables=syllables,
        folds=2,
        front_end=FRONT_END,
        method="logistic",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_corpus(Path(folder) / "synthetic", range(16), takes=2, rate=8000)
        model = earwitness.train(corpus, tiny_settings())
    model.save(HERE / f"model-{MODEL_VERSION}.ewm")
    store = earwitness.Store(HERE / f"store-{STORE_VERSION}.db", model=model)
    store.enroll("voice a", earwitness.Source(EXAMPLES / "voice-a-1.flac", spans=((0, 4),)))
    verdict = store.verify("voice a", EXAMPLES / "voice-a-2.flac")
    (HERE / f"voiceprints-{STORE_VERSION}.bin").write_bytes(seal(long_voiceprints()))
    for name in (f"model-{MODEL_VERSION}", f"store-{STORE_VERSION}"):
        scores = json.dumps({"llr": verdict.llr, **verdict.systems}, indent=2)
        (HERE / f"{name}.json").write_text(scores + "\n")
