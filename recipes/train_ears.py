"""Train the speech detector and the embedder that come with Earwitness, and export both.

    pip install ".[recipes]"
    python recipes/train_ears.py DATA WORK -o src/earwitness/voices

docs/networks.md says what DATA holds. WORK keeps the decoded audio and the checkpoints, so the
same command carries on after a stop. A GPU is used if there is one. The tunes need the
`fluidsynth` program.
"""

import argparse
import logging
import os
from pathlib import Path

import public_corpora
import torch
from ears import composing, detector, embedder
from ears.channels import Channels
from ears.export import export
from ears.fitting import fit
from ears.material import Tape, sessions, tracks
from ears.quantise import quantise
from numpy.random import default_rng

from earwitness.features.bands import RATES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    parser.add_argument("--detector-steps", type=int, default=5000)
    parser.add_argument("--embedder-steps", type=int, default=9500)
    parser.add_argument("--refining-steps", type=int, default=2100)
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    data, work, cores = given.data, given.work, os.cpu_count() or 1
    workers = max(cores - 1 if torch.cuda.is_available() else cores // 3, 1)
    torch.set_num_threads(max(cores - workers, 1))
    given.output.mkdir(parents=True, exist_ok=True)

    speech = Tape.of(work / "speech", sessions(public_corpora.corpora(data, held_out=False)))
    music = Tape.of(work / "music", tracks(data / "music/heard"))
    sounds = Tape.of(work / "sounds", tracks(data / "sounds/heard"))
    channels = [
        Channels(rate, data / "IR-Library", speech, music, sounds) for rate in RATES.values()
    ]

    scenes = detector.Scenes(
        channels,
        Tape.of(work / "vocoded", composing.vocoded(speech, default_rng(1), sung=False)),
        Tape.of(work / "singing", composing.vocoded(speech, default_rng(2), sung=True)),
        Tape.of(work / "songs", tracks(data / "songs/heard", seconds=300)),
        Tape.of(work / "tunes", composing.tunes(data / "FluidR3_GM.sf2", default_rng(0))),
    )
    torch.manual_seed(0)
    task = detector.Detection()
    fit(task, scenes.batches, given.detector_steps, work / "detector.pt", workers)
    export(task.network, detector.FILTERS, given.output / "detector.onnx")

    voices = embedder.Voices(speech, channels)
    torch.manual_seed(0)
    task = embedder.Classification(len(voices.classes))
    fit(task, voices.batches, given.embedder_steps, work / "embedder.pt", workers)
    # A second round holds the class centres nearly still, so that they cannot chase each excerpt.
    task.grown = True
    fit(task, voices.batches, given.refining_steps, work / "refined.pt", workers, (0.7, 0.04))
    export(task.network, embedder.FILTERS, work / "embedder.onnx")
    crops, _ = next(voices.batches(default_rng(0)))
    quantise(work / "embedder.onnx", given.output / "embedder.onnx", crops)


if __name__ == "__main__":
    main()
