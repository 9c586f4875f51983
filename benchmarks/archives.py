"""What `search` and `cluster` cost once a folder is indexed, as whole processes.

    python benchmarks/archives.py [--voices 200 2000 20000] [--neural none]

The index is filled directly with made-up voices, five to a person, in files that hold no audio.
Their vectors are drawn at random about as alike as real ones, so they are good for cost only.
"""

import argparse
import csv
import hashlib
import os
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from processes import whole_process

from earwitness import Engine, Source
from earwitness.archive.archive import index_for
from earwitness.archive.index import Content
from earwitness.archive.intake import part_of
from earwitness.archive.prints import packed
from earwitness.base.types import Floats
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.systems.scorers.cosine import Point, unit

EXAMPLES = Path(__file__).parents[1] / "examples"
_EACH = 5
_COSINES = {"embedder": 0.7, "gmm": 0.15, "neural": 0.85}  # between one person's recordings


def fill(engine: Engine, folder: Path, numbers: range) -> None:
    ((heard,),) = engine.hear(EXAMPLES / "voice-a-1.flac")
    real, rng = engine.enrol([heard.summary]), np.random.default_rng(numbers.start)
    parts, quality = dict(real.parts["telephone"]), {"telephone": real.quality["telephone"]}
    sizes = {n: len(getattr(parts[n], "vector", parts[n])) for n in parts if n in _COSINES}

    def draw() -> dict[str, Floats]:
        return {name: unit(rng.standard_normal(size, np.float32)) for name, size in sizes.items()}

    folder.mkdir(parents=True, exist_ok=True)
    with index_for(engine, None) as index:
        for number in numbers:
            if number == numbers.start or number % _EACH == 0:
                person = draw()
            for name, noise in draw().items():
                own = _COSINES[name] ** 0.5 * person[name] + (1 - _COSINES[name]) ** 0.5 * noise
                is_point = isinstance(parts[name], Point)
                parts[name] = replace(parts[name], vector=own) if is_point else own
            text = str(number).encode()
            digest = hashlib.sha256(text).hexdigest()
            (path := folder / f"{digest[:8]}-{number // _EACH}.wav").write_bytes(text)
            sides = Speaker({"telephone": parts}, quality, 1), Probe({"telephone": parts}, quality)
            voice = heard.voice, *packed(engine.backend, *sides)
            index.add(Content(digest, part_of(Source(path))), [voice])


def pairwise_f1(manifest: Path) -> float:
    with manifest.open() as file:
        rows = [(row["path"].rpartition("-")[2], row["speaker"]) for row in csv.DictReader(file)]
    both, true, said = (
        sum(count * (count - 1) for count in Counter(keys).values())
        for keys in (rows, *zip(*rows, strict=True))
    )
    return 2 * both / (true + said)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voices", type=int, nargs="+", default=[200, 2000, 20_000])
    parser.add_argument("--neural")
    given = parser.parse_args()
    engine, done = Engine(neural=given.neural), 0
    options = [] if given.neural is None else ["--neural", given.neural]
    print("| Voices | Index, MB | cluster, s | MB | F1 | search for a new voice, s | Again, s |")
    print("|" + " ---: |" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        folder, index, out = (Path(scratch, name) for name in ("audio", "index.db", "out.csv"))
        os.environ["EARWITNESS_INDEX"] = str(index)
        for count in sorted(given.voices):
            fill(engine, folder, range(done, count))
            done, query = count, Path(shutil.copy(EXAMPLES / "voice-a-2.flac", scratch))
            whole_process("search", EXAMPLES / "voice-b.flac", folder, *options)  # hashes the files
            new, again = (whole_process("search", query, folder, *options)[0] for _ in range(2))
            query.unlink()
            seconds, megabytes = whole_process("cluster", folder, "-o", out, *options)
            print(
                f"| {count:,} | {index.stat().st_size / 1e6:.0f} | {seconds:.1f} | {megabytes:.0f} "
                f"| {pairwise_f1(out):.3f} | {new:.2f} | {again:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
