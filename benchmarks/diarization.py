"""`diarize` beside sherpa-onnx on the same files, and its cost on a long recording.

    python benchmarks/diarization.py FOLDER [--every N] [--hours H]

FOLDER has `audio/` and `reference.rttm`. Both sides get one core and the same two networks, and
Earwitness is charged for reading the files too. It needs `pip install sherpa-onnx onnx`.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import kernels
import numpy as np
import onnx
import sherpa_onnx as sherpa
import soundfile
from processes import whole_process
from threadpoolctl import threadpool_limits

from earwitness import Engine, Source
from earwitness.audio.reader import RATE, read
from earwitness.hub.catalogue import DEFAULT, KNOWN, SEGMENTATION
from earwitness.hub.fetch import fetch

_SHAPE = {
    "num_speakers": 3,
    "powerset_max_classes": 2,
    "num_classes": 7,
    "sample_rate": RATE,
    "window_size": 10 * RATE,
    "receptive_field_size": 991,
    "receptive_field_shift": 270,
}


def peer(folder: Path) -> sherpa.OfflineSpeakerDiarization:
    """sherpa-onnx at its defaults. It wants the segmentation network's shape in the file."""
    network = onnx.load(fetch(KNOWN[SEGMENTATION]))
    onnx.helper.set_model_props(network, {key: str(value) for key, value in _SHAPE.items()})
    onnx.save(network, path := folder / "segmentation.onnx")
    pyannote = sherpa.OfflineSpeakerSegmentationPyannoteModelConfig(model=str(path))
    settings = sherpa.OfflineSpeakerDiarizationConfig(
        segmentation=sherpa.OfflineSpeakerSegmentationModelConfig(pyannote=pyannote),
        embedding=sherpa.SpeakerEmbeddingExtractorConfig(model=str(fetch(KNOWN[DEFAULT]))),
        clustering=sherpa.FastClusteringConfig(),
    )
    return sherpa.OfflineSpeakerDiarization(settings)


def side_by_side(files: list[Path], folder: Path) -> None:
    samples = [read(Source(path)) for path in files]
    jobs = {"sherpa-onnx": (peer(folder).process, samples)}
    for name, neural in (("With the networks", None), ("Built in", "none")):
        jobs[name] = Engine(neural=neural).diarize, files
    hours, costs = sum(map(len, samples)) / RATE / 3600, []
    with threadpool_limits(1):
        for name, (diarize, inputs) in jobs.items():
            diarize(samples[0][: 12 * RATE] if inputs is samples else inputs[0])
            costs.append(kernels.cpu_seconds(partial(list, map(diarize, inputs)), runs=1) / hours)
            print(
                f"{name}: {costs[-1]:.1f} s for an hour, {costs[0] / costs[-1]:.1f} times as fast"
            )


def at_length(files: list[Path], folder: Path, hours: float) -> None:
    """The files end to end, again and again, for a tenth of so many hours and then for all."""
    joined = np.hstack([read(Source(path), rate=8000) for path in files])
    for length in (hours / 10, hours):
        soundfile.write(
            path := folder / "long.wav", np.resize(joined, int(length * 3600 * 8000)), 8000
        )
        for options in ([], ["--neural", "none"]):
            seconds, megabytes = whole_process("diarize", path, *options)
            print(f"{length:g} h {' '.join(options)}: {seconds:.1f} s, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=5, help="time every n-th recording")
    parser.add_argument("--hours", type=float, default=3.0)
    given = parser.parse_args()
    names = {line.split()[1] for line in (given.folder / "reference.rttm").read_text().splitlines()}
    files = sorted(path for path in (given.folder / "audio").iterdir() if path.stem in names)
    with tempfile.TemporaryDirectory() as scratch:
        side_by_side(files[:: given.every], Path(scratch))
        at_length(files, Path(scratch), given.hours)


if __name__ == "__main__":
    main()
