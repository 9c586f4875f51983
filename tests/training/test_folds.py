"""Nothing that scores a fold may have heard its speakers."""

from collections import defaultdict
from dataclasses import fields, is_dataclass, replace

import pytest
from voices import write_corpus

import earwitness
from earwitness import Augmentation, Settings
from earwitness.base.errors import CorpusError
from earwitness.parallel.dataset import Dataset
from earwitness.stats.em import MixtureSettings
from earwitness.systems.by_sex import BySex, SexedSystem
from earwitness.systems.gmm import GmmSettings
from earwitness.training import branch, development
from earwitness.training.takes import Take
from earwitness.units.alisp import AlispSettings
from earwitness.units.mlp_phones import MlpPhoneSettings
from earwitness.units.syllables import SyllableSettings

PAPER, GMM = Settings.of("paper"), GmmSettings()
PHONES = replace(PAPER.phones, gaussians=1)
PRESETS = {
    "default": Settings(bands=(), folds=2, augmentation=Augmentation(channels=1)),
    "paper": replace(
        PAPER,
        systems=("gmm", "segmental", "alisp.lm2", "phone.duration", "prosody"),
        custom={
            "gmm": BySex(
                replace(GMM, background=replace(GMM.background, mixture=MixtureSettings(8)))
            )
        },
        alisp=AlispSettings(units=6, gaussians=1),
        phones=PHONES,
        syllables=SyllableSettings(MlpPhoneSettings(PHONES, hidden=(8,))),
        augmentation=Augmentation(channels=1),
        folds=2,
    ),
}


def parts(value):
    """A trained thing, and everything inside it."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from parts(each)


class Ears:
    """Records whose audio is opened while each part is trained, in the babble too."""

    def __init__(self, monkeypatch):
        self.heard, self.listening, self.babble = defaultdict(set), [], False
        self.folds, self.fitting = [], set()
        load, trained, score = Take.load, Dataset.trained, development._score

        def loading(take):
            self.babble |= bool(take.voices)
            for people in self.listening:
                people |= {piece.recording.speaker for piece in take.pieces + take.voices}
            return load(take)

        def training(data, recipe):
            result, people = self.during(lambda: trained(data, recipe))
            if not isinstance(result, tuple) and result.key not in self.heard:
                self.heard[result.key] = people
            return result

        def developing(space, build, *rest):
            def building(fold):
                result, self.fitting = self.during(lambda: build(fold))
                return result

            return development.develop(space, building, *rest)

        def scoring(space, band, systems, scorers, block):
            keys = {getattr(part, "key", None) for part in parts([systems, scorers])}
            tried = {t.person for group in (block.tests, *block.enrolments) for t in group}
            known = [self.heard[key] for key in keys & self.heard.keys()]
            self.folds.append((systems, tried, [*known, self.fitting]))
            return score(space, band, systems, scorers, block)

        monkeypatch.setattr(Take, "load", loading)
        monkeypatch.setattr(Dataset, "trained", training)
        monkeypatch.setattr(branch, "develop", developing)
        monkeypatch.setattr(development, "_score", scoring)

    def during(self, work):
        self.listening.append(set())
        return work(), self.listening.pop()


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("data") / "people", range(16), takes=2, rate=8000)


@pytest.mark.parametrize("reserved", [0, 4])
@pytest.mark.parametrize("preset", PRESETS)
def test_nothing_trained_for_a_fold_heard_its_speakers(people, preset, reserved, monkeypatch):
    if reserved:
        monkeypatch.setattr("earwitness.training.folds._ENOUGH_TO_RESERVE", 16)
        monkeypatch.setattr("earwitness.training.folds._LEAST_RESERVED", reserved)
    ears = Ears(monkeypatch)
    systems = earwitness.train(people, PRESETS[preset], jobs=1).extractor.systems["telephone"]
    assert ears.babble
    assert tuple(systems) == PRESETS[preset].names()
    assert len(ears.heard[systems["gmm"].key]) == 16
    assert [len(tried) for _, tried, _ in ears.folds] == [8 - reserved // 2] * 2
    for own, tried, audiences in ears.folds:
        assert isinstance(own["gmm"], SexedSystem) == (preset == "paper")
        assert all(s.key in ears.heard for name, s in own.items() if name != "embedder")
        assert len(set().union(*audiences)) == 16 - len(tried)
        assert all(tried.isdisjoint(heard) for heard in audiences)
    first, second = (
        own["gmm"] if preset == "default" else own["alisp.lm2"].systems[0]
        for own, _, _ in ears.folds
    )
    assert (first.key == second.key) == bool(reserved)


def test_a_fold_with_nobody_to_learn_from_is_an_error(people, tmp_path):
    alone = write_corpus(tmp_path / "alone", [50], rate=8000)
    settings = Settings(systems=("gmm",), bands=(), augmentation=Augmentation())
    with pytest.raises(CorpusError, match="background corpora need more speakers"):
        earwitness.train([alone, people], replace(settings, background_corpora=1), jobs=1)
