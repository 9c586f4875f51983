"""How well `cluster`, `search` and `audit` do where the truth is known.

    python recipes/archives.py calls EVAL CONVERSATIONS [--neural none]
    python recipes/archives.py audit CORPUS [--neural none]

EVAL is a Kaldi data directory, of which the cuts named `-10s` are left out. CONVERSATIONS is
another, with a `reference.rttm` for its recordings of several people. The voices go to the index,
so a second run takes a minute or less.
"""

import argparse
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

import earwitness
from earwitness import Corpus, Engine, Recording
from earwitness.archive.archive import Appearance
from earwitness.audio.source import Spans, merge_spans
from earwitness.audio.spans import intersect, total_length

Truth = dict[str, dict[str, Spans]]
"""Each recording's people, and when they speak."""

_QUERIES_EACH = 2
_SWAPPED, _DRAWS = 0.05, 3


def calls(engine: Engine, test: Path, conversations: Path) -> None:
    single = [r for r in earwitness.read_corpus(test).recordings if not r.id.endswith("-10s")]
    recordings = [*single, *earwitness.read_corpus(conversations).recordings]
    turns: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for line in (conversations / "reference.rttm").read_text().splitlines():
        _, name, _, start, length, _, _, person, *_ = line.split()
        turns[name][person].append((float(start), float(start) + float(length)))
    truth = {r.id: {str(r.speaker): ((0.0, 1e6),)} for r in recordings}
    truth |= {name: {p: merge_spans(t) for p, t in own.items()} for name, own in turns.items()}
    _cluster(engine, recordings, truth)
    _search(engine, recordings, single, truth)


def _whose(voice: Appearance, truth: Truth) -> str:
    people = truth[voice.recording.id]
    return max(people, key=lambda person: total_length(intersect(voice.turns, people[person])))


def _pairs(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def _cluster(engine: Engine, recordings: list[Recording], truth: Truth) -> None:
    """Somebody who has no voice of their own in a recording counts as left alone there."""
    found = earwitness.cluster(Corpus("calls", tuple(recordings)), model=engine)
    people = [_whose(row, truth) for row in found.rows]
    heard = {(row.recording.id, person) for row, person in zip(found.rows, people, strict=True)}
    unheard = [p for name, own in truth.items() for p in own if (name, p) not in heard]
    right = _pairs(zip(people, (row.speaker for row in found.rows), strict=True))
    said, true = _pairs(row.speaker for row in found.rows), _pairs(people + unheard)
    print(
        f"cluster: {len(people)} voices in {len(recordings)} files, {len(unheard)} not heard; "
        f"{len(found.people)} groups for {len(set(people))} people; pairwise precision "
        f"{right / said:.3f}, recall {right / true:.3f}, F1 {2 * right / (said + true):.3f}",
        flush=True,
    )


def _search(
    engine: Engine, recordings: list[Recording], queries: list[Recording], truth: Truth
) -> None:
    """Each query is taken out of the archive; then every recording with its person is."""
    by_person = defaultdict(list)
    for query in queries:
        by_person[str(query.speaker)].append(query)
    tally, lot = Counter[str](), random.Random(0)
    for person, own in by_person.items():
        absent = Corpus("calls", tuple(r for r in recordings if person not in truth[r.id]))
        for query in lot.sample(own, min(_QUERIES_EACH, len(own))):
            rest = Corpus("calls", tuple(r for r in recordings if r is not query))
            voice = replace(query.source, voices=1)
            hits = earwitness.search(voice, rest, model=engine).hits
            right = [hit.recording.id for hit in hits if _whose(hit, truth) == person]
            tally.update(queries=1, hits=len(hits), right=len(right), found=len(set(right)))
            tally["there"] += len(rest.recordings) - len(absent.recordings)
            tally["alarms"] += bool(earwitness.search(voice, absent, model=engine).hits)
    print(
        f"search: {tally['queries']} queries find {tally['found'] / tally['there']:.1%} of "
        f"{tally['there']} appearances at {tally['right'] / tally['hits']:.1%} precision; "
        f"{tally['alarms']} have a hit when their person is not there"
    )


def audit(engine: Engine, corpus: Path) -> None:
    """Labels are swapped for those of others of the same sex, in several draws."""
    recordings = earwitness.read_corpus(corpus).recordings
    clean = earwitness.audit(Corpus("clean", recordings), model=engine)
    print(
        f"as it is: {len(clean.mislabelled)} of {clean.survey.recordings} mislabelled, "
        f"{len(clean.same_person)} pairs of names, {len(clean.duplicates)} duplicates, "
        f"{len(clean.survey.set_aside)} set aside",
        flush=True,
    )
    people, tally = sorted({(str(r.speaker), r.sex) for r in recordings}), Counter[str]()
    for lot in map(random.Random, range(_DRAWS)):
        swapped = {
            r.id: (lot.choice([p for p, sex in people if sex == r.sex and p != r.speaker]), r)
            for r in lot.sample(recordings, round(_SWAPPED * len(recordings)))
        }
        spoilt = (replace(r, speaker=swapped.get(r.id, [r.speaker])[0]) for r in recordings)
        flagged = earwitness.audit(Corpus("swapped", tuple(spoilt)), model=engine).mislabelled
        right = [each for each in flagged if each.recording.id in swapped]
        named = sum(each.suggested == swapped[each.recording.id][1].speaker for each in right)
        tally.update(swapped=len(swapped), flagged=len(flagged), right=len(right), named=named)
    print(
        f"audit: finds {tally['right'] / tally['swapped']:.1%} of {tally['swapped']} swaps, and "
        f"gives {tally['named'] / tally['swapped']:.1%} their true name; "
        f"{1 - tally['right'] / tally['flagged']:.1%} of its alarms are false"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    for job, names in ((calls, ("test", "conversations")), (audit, ("corpus",))):
        each = jobs.add_parser(job.__name__)
        each.set_defaults(job=job)
        for name in names:
            each.add_argument(name, type=Path)
        each.add_argument("--neural")
        each.add_argument("--jobs", type=int)
    given = vars(parser.parse_args())
    logging.disable(logging.WARNING)  # what is set aside is counted instead
    given.pop("job")(Engine(neural=given.pop("neural"), jobs=given.pop("jobs")), **given)


if __name__ == "__main__":
    main()
