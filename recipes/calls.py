"""A model's ratios and verdicts on simulated telephone calls, with and without its network.

    python recipes/calls.py EVAL [--model M] [--neural NET]

EVAL is laid out as for `earwitness experiment`. One more list is made from `trials-core`, with
only the first 5 s of each test.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import earwitness
from earwitness import Corpus, Costs, Engine, Scores, Trials
from earwitness.base.types import Floats
from earwitness.evaluation.metrics import measure
from earwitness.experiments.yardstick import Yardstick
from earwitness.parallel.workspace import open_workspace
from earwitness.verdict import decide

HEADINGS = (
    "| | EER % (95% interval) | Best system's EER % | Cllr / minimum | Targets *same* "
    "| Targets *different* | Impostors *same* |\n| --- |" + " ---: |" * 6
)


def row(name: str, llr: Floats, systems: dict[str, Floats], trials: Trials, corpus: Corpus) -> str:
    """A line under `HEADINGS`. A trial without a ratio is neither *same* nor *different*."""
    found = earwitness.evaluate(Scores(trials, {"llr": llr}), corpus=corpus)
    interval = "–".join(f"{100 * end:.1f}" for end in found.intervals.get("eer", ()))
    scored, target = ~np.isnan(llr), trials.is_target
    eer, best = min((measure(own[scored], target[scored]).eer, key) for key, own in systems.items())
    said = np.array([decide(each, Costs().threshold) for each in llr])
    cells = (
        name + (f" ({found.unscored} unscored)" if found.unscored else ""),
        f"{100 * found.eer:.2f}" + (f" ({interval})" if interval else ""),
        f"{100 * eer:.2f}, `{best}`",
        f"{found.cllr:.3f} / {found.min_cllr:.3f}",
        f"{np.mean(said[target] == 'same'):.1%}",
        f"{np.mean(said[target] == 'different'):.1%}",
        f"{np.mean(said[~target] == 'same'):.2%}",
    )
    return f"| {' | '.join(cells)} |"


def with_first_seconds(yardstick: Yardstick, seconds: float) -> Yardstick:
    core, corpus = yardstick.lists["trials-core"], yardstick.corpus
    starts = tuple(
        replace(each, id=f"{each.id}-start", source=replace(each.source, spans=((0, seconds),)))
        for each in map(corpus.find, core.tests)
    )
    corpus = Corpus(corpus.name, corpus.recordings + starts)
    short = replace(core, tests=tuple(each.id for each in starts))
    lists = yardstick.lists | {f"first {seconds:g} s": short}
    trials = Trials.of(each.pair(i) for each in lists.values() for i in range(len(each)))
    known = dict(zip(yardstick.trials.models, yardstick.enrolled, strict=True))
    tested = [corpus.find(name).source for name in trials.tests]
    return Yardstick(corpus, lists, {}, trials, [known[name] for name in trials.models], tested)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("eval", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    parser.add_argument("--neural")
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    engine = Engine(given.model, neural=given.neural)
    yardstick = with_first_seconds(Yardstick.read(given.eval), 5)
    with open_workspace(cache=given.cache) as space:
        evidence = yardstick.score(space, engine).evidence
    for fusion in engine.backend.branches["telephone"].only(evidence.scores).fusions:
        print(f"\nWith {', '.join(fusion.systems)}:\n\n{HEADINGS}")
        llr = fusion.llr(evidence)
        for name, trials, own in yardstick.parts():
            systems = {system: evidence.scores[system][own] for system in fusion.systems}
            print(row(name.removeprefix("trials-"), llr[own], systems, trials, yardstick.corpus))


if __name__ == "__main__":
    main()
