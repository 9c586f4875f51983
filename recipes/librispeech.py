"""The headline table: the bundled model and its peers on LibriSpeech's test-clean.

    python recipes/librispeech.py path/to/LibriSpeech

Each chapter's first ten utterances enrol a model. Each of those utterances is also tested against
the models of every other chapter by a reader of the same sex, so no target shares a session.
Every system is judged on every trial: where Earwitness gives no verdict, its ratio counts as 1.
The peers need `pip install resemblyzer sherpa-onnx`. Resemblyzer's own weights are in an old form,
which PyTorch loads only with TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from calls import HEADINGS, row

import earwitness
from earwitness import Corpus, Scores, Source, Trials
from earwitness.audio.reader import RATE, read, write_wav
from earwitness.base.types import Floats
from earwitness.hub.catalogue import KNOWN
from earwitness.hub.fetch import fetch
from earwitness.parallel.workers import start_workers
from earwitness.systems.scorers.cosine import unit

Columns = dict[str, Floats]

_ENROLLED = 10


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    enrollments: dict[str, list[str]]
    trials: Trials


def make_task(root: Path) -> Task:
    chapters = defaultdict(list)
    for recording in earwitness.read_corpus(root / "test-clean").recordings:
        chapters[f"{recording.speaker}/{recording.session}"].append(recording)
    chapters = {name: own[:_ENROLLED] for name, own in chapters.items() if len(own) >= _ENROLLED}
    tests = [recording for own in chapters.values() for recording in own]
    pairs = [
        ((name, test.id), test.speaker == own[0].speaker)
        for name, own in chapters.items()
        for test in tests
        if test.sex == own[0].sex and test not in own
    ]
    enrollments = {name: [recording.id for recording in own] for name, own in chapters.items()}
    return Task(
        Corpus("test-clean", tuple(tests)), enrollments, Trials.of(*zip(*pairs, strict=True))
    )


def ours(task: Task, model: Path | None, network: str = "none") -> Columns:
    columns = earwitness.score(
        task.trials, task.corpus, enrollments=task.enrollments, model=model, neural=network
    ).columns
    return {name: np.nan_to_num(scores) for name, scores in columns.items()}


def by_cosine(task: Task, embed: Callable[[Floats], Floats]) -> Columns:
    """As both peers score: the cosine with the mean of the enrolment's embeddings."""
    with start_workers() as workers:
        found = workers.map(lambda each: unit(embed(read(each.source))), task.corpus.recordings)
        vectors = dict(zip((each.id for each in task.corpus.recordings), found, strict=True))
    trials = task.trials
    models = unit(np.array([sum(vectors[id] for id in task.enrollments[m]) for m in trials.models]))
    tests = np.array([vectors[id] for id in trials.tests])
    return {"cosine": (models @ tests.T)[trials.model_index, trials.test_index].astype(float)}


def resemblyzer() -> Callable[[Floats], Floats]:
    import torch
    from resemblyzer import VoiceEncoder, preprocess_wav

    torch.set_num_threads(1)  # the workers' threads fill the cores
    encoder = VoiceEncoder("cpu", verbose=False)
    return lambda samples: encoder.embed_utterance(preprocess_wav(samples, RATE))


def sherpa(network: str) -> Callable[[Floats], Floats]:
    """sherpa-onnx's own extractor, on the same file of CAM++ that Earwitness runs."""
    import sherpa_onnx

    path = fetch(KNOWN[network]) if network in KNOWN else network
    settings = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(path), num_threads=1)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(settings)

    def embed(samples: Floats) -> Floats:
        stream = extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        return np.array(extractor.compute(stream))

    return embed


def narrowed(task: Task, folder: Path) -> Task:
    """The same trials at 8 kHz."""
    recordings = []
    for each in task.corpus.recordings:
        write_wav(folder / f"{each.id}.wav", read(each.source, rate=8000), 8000)
        recordings.append(replace(each, source=Source(folder / f"{each.id}.wav")))
    return replace(task, corpus=Corpus("test-clean at 8 kHz", tuple(recordings)))


def headline(task: Task, systems: dict[str, Callable[[], Columns]]) -> dict[str, Columns]:
    print("| System | EER % | 95% interval | minDCF | Cllr | Seconds |\n| --- |" + " ---: |" * 5)
    scores = {}
    for name, run in systems.items():
        start = time.perf_counter()
        scores[name] = run()
        seconds = time.perf_counter() - start
        found = earwitness.evaluate(Scores(task.trials, scores[name]), corpus=task.corpus)
        low, high = (100 * end for end in found.intervals["eer"])
        cllr = f"{found.cllr:.3f}" if name.startswith("Earwitness") else "not calibrated"
        cells = f"{100 * found.eer:.2f} | {low:.1f}–{high:.1f} | {found.min_dcf:.3f} | {cllr}"
        print(f"| {name} | {cells} | {seconds:.0f} |", flush=True)
    print(
        f"\n{found.targets:,} targets, {found.nontargets:,} non-targets, {found.unscored} unscored"
    )
    return scores


def breakdown(task: Task, tables: dict[str, Columns]) -> None:
    """Each table's verdicts: on all the trials, then by sex and by the test's length."""
    trials = task.trials
    tests = [task.corpus.find(id) for id in trials.tests]
    seconds = np.array([len(read(each.source)) / RATE for each in tests])[trials.test_index]
    female = np.array([each.sex == "f" for each in tests])[trials.test_index]
    groups = {
        "All": seconds > 0,
        "Women": female,
        "Men": ~female,
        "Test under 4 s": seconds < 4,
        "Test of 4 to 10 s": (seconds >= 4) & (seconds < 10),
        "Test of 10 s or more": seconds >= 10,
    }
    for title, columns in tables.items():
        print(f"\n{title}:\n\n{HEADINGS}")
        for name, chosen in groups.items():
            part = Trials.of(map(trials.pair, np.flatnonzero(chosen)), trials.is_target[chosen])
            systems = {system: scores[chosen] for system, scores in columns.items()}
            print(row(name, systems.pop("llr"), systems, part, task.corpus))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("librispeech", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    given = parser.parse_args()
    task = make_task(given.librispeech)
    encoder, network = resemblyzer(), sherpa(given.neural)
    scores = headline(
        task,
        {
            "Resemblyzer": lambda: by_cosine(task, encoder),
            "Earwitness": lambda: ours(task, given.model),
            "sherpa-onnx with CAM++": lambda: by_cosine(task, network),
            "Earwitness with CAM++": lambda: ours(task, given.model, given.neural),
        },
    )
    tables = {name: columns for name, columns in scores.items() if "llr" in columns}
    with tempfile.TemporaryDirectory() as folder:
        tables["Earwitness at 8 kHz"] = ours(narrowed(task, Path(folder)), given.model)
    breakdown(task, tables)
    readers = np.array([name.split("/")[0] for name in task.trials.models])[task.trials.model_index]
    for title, columns in tables.items():
        wrong = task.trials.is_target & (columns["llr"] <= -np.log(10))
        counts = sorted(Counter(readers[wrong]).values(), reverse=True)
        print(f"{title}: targets that are *different*, by reader: {counts}")


if __name__ == "__main__":
    main()
