"""An evaluation corpus with its trial lists, scored together so each recording is heard once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from earwitness.audio.source import Source
from earwitness.base.errors import AudioError, CorpusError
from earwitness.base.stored import digest, remembered
from earwitness.base.types import PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.corpus.trials import Trials, read_enrollments, read_trials
from earwitness.engine import Engine
from earwitness.parallel.workspace import Workspace
from earwitness.tasks.score import Scored, find_sides, score_in
from earwitness.training.pieces import audio_key

_FEWER = (1, 2, 4)  # recordings in a thinned enrolment


@dataclass(frozen=True)
class Yardstick:
    """A corpus, and all the trials that an experiment measures on it.

    Attributes:
        lists: The corpus's own.
        thinned: Those lists again with fewer recordings in each enrolment, to show what more
            speech is worth.
        trials: Those of all the lists, end to end.
        enrolled: The audio of each of their models.
        tested: The audio of each of their tests.
    """

    corpus: Corpus
    lists: dict[str, Trials]
    thinned: dict[str, Trials]
    trials: Trials
    enrolled: list[tuple[Source, ...]]
    tested: list[Source]

    @staticmethod
    def read(folder: PathLike) -> Yardstick:
        """A corpus folder that holds labelled lists named `trials*`, and perhaps `enrollments*`."""
        corpus, lists = read_corpus(folder), _read_lists(Path(folder))
        enrollments, thinned = _read_enrollments(Path(folder)), {}
        pairs = [each.pair(i) for each in lists.values() for i in range(len(each))]
        for (name, each), count in product(lists.items(), _FEWER):
            own = {model: enrollments.get(model, (model,)) for model in each.models}
            if any(len(recordings) > count for recordings in own.values()):
                thinned[f"{name}, enrolled on {count}"] = each
                enrollments |= {f"{model}\n{count}": own[model][:count] for model in own}
                pairs += [(f"{m}\n{count}", test) for m, test in map(each.pair, range(len(each)))]
        trials = Trials.of(pairs)
        return Yardstick(corpus, lists, thinned, trials, *find_sides(trials, corpus, enrollments))

    def parts(self) -> Iterator[tuple[str, Trials, slice]]:
        """Each list's name, its trials, and where they lie among all."""
        start = 0
        for name, trials in (self.lists | self.thinned).items():
            yield name, trials, slice(start, start := start + len(trials))

    def score(self, space: Workspace, engine: Engine) -> Scored:
        """Score every trial, unless the cache has this model's scores on this very audio."""
        keys = {}
        for source in {*self.tested, *(source for own in self.enrolled for source in own)}:
            with suppress(AudioError):  # scoring names it and sets it aside
                keys[source] = audio_key(source)
        audio = [[keys.get(source) for source in own] for own in (*self.enrolled, self.tested)]
        pairs = self.trials.model_index, self.trials.test_index
        stage = digest([engine.extractor, engine.backend, audio, *pairs])
        return remembered(
            space.cache / "scores" / stage,
            lambda: score_in(
                space, engine, self.trials, self.enrolled, self.tested, with_cues=True
            ),
        )


def _read_lists(folder: Path) -> dict[str, Trials]:
    lists = {path.name: read_trials(path) for path in _files(folder, "trials")}
    if not lists:
        raise CorpusError(f"{folder}: holds no trial list; its name must start with `trials`")
    for name, trials in lists.items():
        if trials.is_target is None or len(set(trials.is_target)) < 2:
            raise CorpusError(f"{folder / name}: must label both target and non-target trials")
    return lists


def _read_enrollments(folder: Path) -> dict[str, tuple[str, ...]]:
    enrolled: dict[str, tuple[str, ...]] = {}
    for path in _files(folder, "enrollments"):
        for name, recordings in read_enrollments(path).items():
            if enrolled.setdefault(name, recordings) != recordings:
                raise CorpusError(f"{path}: {name!r} has other recordings in another list")
    return enrolled


def _files(folder: Path, prefix: str) -> list[Path]:
    return sorted(path for path in folder.glob(f"{prefix}*") if path.is_file())
