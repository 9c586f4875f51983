"""Results as text for people."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from earwitness.wording import (
    GUARDED,
    IDENTICAL,
    describe_networks,
    describe_system,
    describe_times,
    ratio_against,
    ratio_text,
)

if TYPE_CHECKING:
    from earwitness.audio.source import Spans
    from earwitness.verdict import SeveralVoices, Verdict
    from earwitness.voices.diarization import Voice


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(rows: Iterable[Sequence[str]], indent: str = "") -> None:
    """Plain aligned columns, so that no name is taken for markup or cut short."""
    table = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def print_networks(names: Sequence[str]) -> None:
    print(f"\nNetworks: {_printable(describe_networks(names))}")


def print_voices(recordings: Iterable[tuple[str, Sequence[Voice]]]) -> None:
    for name, voices in recordings:
        print(f"{_printable(name)}: {len(voices) or 'no'} voice{'' if len(voices) == 1 else 's'}")
        rows = [
            (
                voice.name + (f" (channel {voice.channel})" if voice.channel else ""),
                f"{voice.seconds:.1f} s",
                describe_times(voice.turns),
            )
            for voice in voices
        ]
        print_table(rows, "  ")


def print_pairs(several: SeveralVoices, names: Sequence[str]) -> None:
    print_voices(zip(names, several.voices, strict=True))
    _print_shared(names, several.shared)
    print("\nHow each pair compares. What the recordings share may be an agent or a prompt.")
    rows = [
        (*(f"voice {v.name}" for v in pair.matched if v), ratio_text(pair.llr), pair.decision)
        for pair in several.pairs
    ]
    print_table([("first", "second", "likelihood ratio", ""), *rows], "  ")
    print_networks(several.pairs[0].networks)


def _print_shared(names: Sequence[str], shared: Sequence[Spans]) -> None:
    for name, spans in zip(names, shared, strict=True):
        if spans:
            times = describe_times(spans)
            print(f"Set aside in {_printable(name)}, as the other has this audio too: {times}.")


def print_verdict(verdict: Verdict, names: Sequence[str]) -> None:
    needed = f"'same' needs {ratio_text(verdict.threshold)}"
    ratio = ratio_against(verdict.llr, verdict.threshold)
    print(f"{verdict.decision}: likelihood ratio {ratio} ({needed})")
    print(IDENTICAL if verdict.identical else verdict.statement)
    for name, voices, voice in zip(names, verdict.voices, verdict.matched, strict=True):
        if voice and len(voices) > 1:
            print(
                f"{_printable(name)} holds {len(voices)} voices. The likeliest is voice "
                f"{voice.name}, which speaks at {describe_times(voice.turns)}."
            )
    _print_shared(names, verdict.shared)
    if verdict.guarded:
        print(GUARDED)
    if verdict.advice:
        print(verdict.advice)
    shares = sorted(verdict.contributions.items(), key=lambda item: -abs(item[1]))
    rows = [
        (describe_system(name), f"{'x' if share >= 0 else '/'} {ratio_text(abs(share))}")
        for name, share in shares[:6]
        if abs(share) > math.log(1.05)
    ]
    print("\nWhat moved the ratio:")
    print_table(rows or [["no one system: the others would give this ratio without it"]], "  ")
    print(f"\nCompared in the {verdict.band} band:")
    print_table(
        (
            (
                name,
                f"{side.seconds:.1f} s of speech",
                f"{side.snr:.0f} dB above noise",
                f"up to {side.bandwidth / 1000:.1f} kHz",
            )
            for name, side in zip(names, verdict.quality, strict=True)
        ),
        indent="  ",
    )
    print_networks(verdict.networks)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
