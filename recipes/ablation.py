"""From the paper's GMM to the default model, one step a row.

    python recipes/ablation.py TRAIN EVAL --neural campplus

EVAL is laid out as for `earwitness experiment`. The last column is the EER on held-out folds of
TRAIN, which is what the defaults were chosen by.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

import earwitness
from earwitness import Augmentation, Scores, Settings
from earwitness.base.types import Floats
from earwitness.evaluation.metrics import measure
from earwitness.experiments.yardstick import Yardstick
from earwitness.features.cepstra import PAPER_LFCC
from earwitness.fusion.fusion import cross_validate, fit_fusion, train_fusion
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.systems.catalogue import DEFAULT_SYSTEMS, default_systems
from earwitness.systems.default.aligned import Alignment
from earwitness.systems.default.supervector import SupervectorSettings
from earwitness.systems.streams import Background, SpeechFrames, Stream
from earwitness.training.train import read_corpora, train_in
from earwitness.voices.front_end import PAPER_FRONT_END

DEFAULT_ROWS = {
    "+ augmentation and the trained speech detector: `gmm`": ("gmm",),
    "+ `prosody`": ("gmm", "prosody"),
    "+ `embedder`: **default**": DEFAULT_SYSTEMS,
    "+ `neural`: **default with CAM++**": (*DEFAULT_SYSTEMS, "neural"),
    "The default without `prosody`": ("embedder", "gmm"),
    "The default with `ivector`": (*DEFAULT_SYSTEMS, "ivector"),
    "`embedder` alone": ("embedder",),
    "`neural` alone": ("neural",),
}


def early_steps() -> dict[str, SupervectorSettings]:
    """The forms that the `gmm` system takes on the way, without augmentation or any network."""
    best = default_systems("telephone")["gmm"]
    assert isinstance(best, SupervectorSettings)
    guide, detail = best.alignment.guide, best.alignment.stream
    bare = replace(detail.filters, mask=0.0)
    mfcc = replace(guide.stream, filters=bare, count=24, spans=((2, 25, 0),))
    coarse = replace(guide, stream=replace(guide.stream, filters=bare))

    def on(stream: Stream, by: Background | None = None) -> SupervectorSettings:
        alignment = Alignment(by or replace(guide, stream=stream), stream, 0.6 if by else 1.0)
        return replace(best, alignment=alignment, broad=0)

    return {
        "LFCC supervectors, eigenchannels, AS-norm": on(SpeechFrames(PAPER_LFCC)),
        "+ 24 MFCC, 100–3800 Hz, with soft frames": on(mfcc),
        "+ aligned by coarse cepstra": on(mfcc, coarse),
        "+ slopes and curvatures over 100 ms": on(
            replace(detail, filters=bare, pitch=False), coarse
        ),
        "+ a floor under each filter": on(replace(detail, pitch=False), guide),
        "+ pitch": best,
    }


def run(
    space: Workspace,
    train: Path,
    yardstick: Yardstick,
    settings: Settings,
    rows: dict[str, tuple[str, ...]],
    network: str = "none",
) -> dict[str, Floats]:
    """Train once, then print and return each row's calibrated scores."""
    trained = train_in(space, read_corpora(train), settings.using(network))
    evidence = yardstick.score(space, earwitness.Engine(trained.model, neural=network)).evidence
    held_out, scores = trained.development["telephone"], {}
    for label, systems in rows.items():
        if not evidence.scores.keys() >= set(systems):
            continue
        scores[label] = train_fusion(held_out, systems, "logistic").llr(evidence)
        cells = []
        for _, trials, own in yardstick.parts():
            table = Scores(trials, {"llr": scores[label][own]})
            found = earwitness.evaluate(table, corpus=yardstick.corpus)
            low, high = 100 * np.array(found.intervals["eer"])
            eer = f"{100 * found.eer:.2f} ({low:.1f}–{high:.1f})"
            cells.append(f"{eer}; {found.cllr:.3f} / {found.min_cllr:.3f}")
        folded = cross_validate(held_out, lambda part, s=systems: fit_fusion(part, s, "logistic"))
        cells.append(f"{100 * measure(folded, held_out.is_target).eer:.1f}")
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("eval", type=Path)
    parser.add_argument("--neural", default="none")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--defaults-only", action="store_true", help="skip the early rows")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    yardstick, steps = Yardstick.read(given.eval), early_steps()
    plain = Settings(
        systems=tuple(steps),
        custom=dict(steps),
        augmentation=Augmentation(),
        front_end=PAPER_FRONT_END,
    )
    print("EER in % (95% interval); Cllr / minimum Cllr\n")
    print(f"| | {' | '.join(yardstick.lists)} | held out |")
    print("| --- |" + " ---: |" * (len(yardstick.lists) + 1))
    with open_workspace(cache=given.cache) as space:
        if not given.defaults_only:
            run(space, given.train, yardstick, plain, {name: (name,) for name in steps})
        every = Settings(systems=(*DEFAULT_SYSTEMS, "ivector"))
        run(space, given.train, yardstick, every, DEFAULT_ROWS, given.neural)


if __name__ == "__main__":
    main()
