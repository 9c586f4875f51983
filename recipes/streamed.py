"""How soon a stream accepts genuine callers, and how often it ever accepts an impostor.

    python recipes/streamed.py EVAL [--model M] [--neural NET] [--cache DIR]

EVAL is laid out as for `earwitness experiment`. Each test call is cut into segments once, by a
stream's own parts, and then weighed against all who are claimed for it. The tables without the
network come from the same segments.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from earwitness import AudioError, Engine, Source
from earwitness.audio.reader import read
from earwitness.base.stored import digest, remembered
from earwitness.experiments.yardstick import Yardstick
from earwitness.live.follower import Follower
from earwitness.live.rule import Match, Rule, threshold_at
from earwitness.live.segments import Segment, Segmenter
from earwitness.model.voiceprint import Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workspace import open_workspace
from earwitness.training.pieces import audio_key

LISTS = ("trials-multi", "trials-core")
TAKEOVERS, BEFORE, AFTER = 100, 15, 20  # calls, and seconds of each voice
HEADINGS = (
    "| | Genuine callers accepted | Median speech, of those | Within 4 s, of all "
    "| Impostors ever accepted | Genuine callers said to change |\n| --- |" + " ---: |" * 5
)


@dataclass
class Outcome:
    """What a stream said of one claim.

    Attributes:
        accepted: Seconds of speech at the first *same*.
        changes: Seconds of audio at each `speaker_changed`.
    """

    accepted: float = np.inf
    changes: tuple[float, ...] = ()


def segments_of(engine: Engine, sources: Sequence[Source], folder: Path) -> list[Segment]:
    """Of a call that is these sources, end to end."""

    def cut() -> list[tuple]:
        segmenter = Segmenter(engine.extractor, "s16le", 8000)
        samples = np.concatenate([read(source, rate=8000) for source in sources])
        return [
            tuple(vars(each).values()) for each in (*segmenter.push(samples), *segmenter.close())
        ]

    path = folder / digest(["segments", engine.extractor, *map(audio_key, sources)])
    return [Segment(*each) for each in remembered(path, cut)]


def summary_of(engine: Engine, source: Source, folder: Path) -> Summary:
    path = folder / digest(["whole", engine.extractor, audio_key(source)])
    return remembered(path, lambda: engine.extractor.summarise(source))


def as_heard_by(engine: Engine, summary: Summary) -> Summary:
    names = engine.extractor.systems["telephone"]
    parts = {band: {name: own[name] for name in names} for band, own in summary.parts.items()}
    return replace(summary, parts=parts)


def outcomes(
    engine: Engine, segments: Sequence[Segment], claims: Sequence[Speaker], rate: float
) -> Iterator[Outcome]:
    """What a stream would say of one call, for each claim."""
    follower = Follower(engine)
    looks = [follower.take(replace(s, summary=as_heard_by(engine, s.summary))) for s in segments]
    rows, columns = np.indices((len(claims), len(looks))).reshape(2, -1)
    (found,) = engine.backend.weigh(claims, [look.probe for look in looks], rows, columns)
    fusion = engine.backend.fusion(found)
    needed = cache(lambda rate: threshold_at(fusion, rate))
    for ratios in fusion.llr(found.evidence).reshape(len(claims), -1):
        rule, outcome = Rule(rate), Outcome()
        for llr, look, segment in zip(ratios, looks, segments, strict=True):
            event, decision, _ = rule.decide(Match("", llr, needed(rule.rate(look.new))), look.new)
            if decision == "same":
                outcome.accepted = min(outcome.accepted, segment.speech)
            if event == "speaker_changed":
                outcome.changes += (segment.seconds,)
        yield outcome


def row(name: str, genuine: Sequence[Outcome], impostors: Sequence[Outcome]) -> str:
    times = np.array([each.accepted for each in genuine])
    cells = (
        name,
        f"{np.mean(times < np.inf):.1%}",
        f"{np.median(times[times < np.inf]):g} s",
        f"{np.mean(times <= 4):.1%}",
        f"{np.mean([each.accepted < np.inf for each in impostors]):.2%}",
        f"{np.mean([bool(each.changes) for each in genuine]):.1%}",
    )
    return f"| {' | '.join(cells)} |"


def table(
    engine: Engine, fullest: Engine, yardstick: Yardstick, rate: float, folder: Path
) -> Iterator[str]:
    trials, parts = yardstick.trials, [each for each in yardstick.parts() if each[0] in LISTS]

    @cache
    def speaker(model: int) -> Speaker:
        summaries = (summary_of(fullest, source, folder) for source in yardstick.enrolled[model])
        return engine.enrol([as_heard_by(engine, each) for each in summaries])

    by_test, found = defaultdict(list), {}
    for *_, own in parts:
        for trial in range(own.start, own.stop):
            by_test[trials.test_index[trial]].append(trial)
    for test, own in by_test.items():
        segments = segments_of(fullest, [yardstick.tested[test]], folder)
        claims = [speaker(model) for model in trials.model_index[own]]
        found |= zip(own, outcomes(engine, segments, claims, rate), strict=True)
    for name, listed, own in parts:
        kinds = (np.flatnonzero(listed.is_target == kind) + own.start for kind in (True, False))
        yield row(name.removeprefix("trials-"), *([found[i] for i in kind] for kind in kinds))

    rng, delays, (_, listed, own) = np.random.default_rng(0), [], parts[-1]
    models, tests, target = trials.model_index[own], trials.test_index[own], listed.is_target
    for trial in rng.permutation(np.flatnonzero(target))[:TAKEOVERS]:
        other = rng.choice(tests[(models == models[trial]) & ~target])
        sides = (tests[trial], BEFORE), (other, AFTER)
        sources = [replace(yardstick.tested[test], spans=((0, end),)) for test, end in sides]
        try:
            segments = segments_of(fullest, sources, folder)
        except AudioError:  # a call that is too short
            continue
        (outcome,) = outcomes(engine, segments, [speaker(models[trial])], rate)
        if any(each.speech == outcome.accepted and each.seconds <= BEFORE for each in segments):
            delays.append(min((t - BEFORE for t in outcome.changes if t > BEFORE), default=np.inf))
    yield (
        f"\nOf {len(delays)} takeovers from an accepted caller, {np.isfinite(delays).mean():.0%} "
        f"are reported, half of all within {np.median(delays):.1f} s."
    )


@one_blas_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("eval", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    parser.add_argument("--neural")
    parser.add_argument("--false-accept-rate", type=float, default=0.01)
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    fullest, yardstick = Engine(given.model, neural=given.neural), Yardstick.read(given.eval)
    engines = [fullest, Engine(given.model, neural="none")] if fullest.networks else [fullest]
    with open_workspace(jobs=1, cache=given.cache) as space:
        for engine in engines:
            print(f"\nWith {', '.join(engine.extractor.systems['telephone'])}:\n\n{HEADINGS}")
            for line in table(engine, fullest, yardstick, given.false_accept_rate, space.cache):
                print(line, flush=True)


if __name__ == "__main__":
    main()
