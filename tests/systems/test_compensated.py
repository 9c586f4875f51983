import numpy as np
import pytest
from toy_units import ToyUnits, labelled, scores, spoken

from earwitness.base.stored import deserialise, serialise
from earwitness.evaluation.metrics import measure
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import Moments
from earwitness.systems.papers.compensated import Comparison, Compensated
from earwitness.systems.papers.duration import DurationSettings
from earwitness.systems.papers.idiolect import IdiolectSettings
from earwitness.systems.papers.language_model import LanguageModelSettings
from earwitness.systems.papers.profiles import MixtureProfile

LETTERS = "abcdefgh"
UNITS = ToyUnits(LETTERS)
PUBLISHED = [
    IdiolectSettings(UNITS, 3),
    LanguageModelSettings(UNITS, 3),
    DurationSettings(UNITS, states=True),
]


def calls(rng, speakers, sessions):
    """A speaker favours and draws out some units. Each line does so more, but to a and b alone."""
    for speaker in range(speakers):
        voice = rng.normal(0, 0.25, 8)
        for session in range(sessions):
            liking = np.exp(voice + rng.normal(0, 0.8) * np.array([1, -1, 0, 0, 0, 0, 0, 0]))
            units = rng.choice(8, 800, p=liking / liking.sum())
            durations = 1 + rng.poisson(4 * liking[units, None], (800, 3))
            recording = labelled(f"{speaker}-{session}", str(speaker))
            yield spoken("".join(LETTERS[unit] for unit in units), durations, recording)


def trained(settings, recordings):
    data = Dataset.of(recordings)
    system = settings.train(data)
    return system, deserialise(serialise(system.fit(data)))


def test_a_mixtures_profile_holds_its_offsets_and_weights_but_not_how_often_a_class_occurs():
    profile = MixtureProfile(np.array([[0.25, 0.75], [0.36, 0.64]]), relevance=1)
    moments = Moments(np.array([3.0, 1, 36, 64]), np.array([[8.0], [0], [0], [-65]]))
    expected = [0.5 * 2, 0.5 * np.log(4 / 2), 0, 0.75**0.5 * np.log(2 / 4), 0, 0, -0.8, 0]
    assert profile.of([moments])[0] == pytest.approx(expected)


def test_the_product_of_two_profiles_is_equation_5_to_first_order():
    background, enrolled, test = (
        spoken("a" * (500 + more) + "b" * (300 - more) + "c" * 200) for more in (0, 4, 30)
    )
    settings, data = IdiolectSettings(ToyUnits(), 1, smoothing=1e-9), Dataset.of([background])
    system = Compensated(settings).train(data)
    ours, theirs = system.profile(data).of([enrolled[system], test[system]])
    found = scores(system.counter, system.counter.fit(data), [[enrolled]], [test, background])
    assert ours @ theirs == pytest.approx(found[0, 0] - found[0, 1], rel=0.03)


@pytest.mark.parametrize("published", PUBLISHED, ids=lambda each: type(each).__name__)
def test_damping_what_lines_do_cuts_the_errors_on_new_speakers(published):
    rng = np.random.default_rng(0)
    known, unseen = list(calls(rng, 30, 3)), list(calls(rng, 40, 2))

    def eer(settings):
        found = scores(*trained(settings, known), [[each] for each in unseen[::2]], unseen[1::2])
        return measure(found.ravel(), np.eye(40, dtype=bool).ravel()).eer

    others = eer(published), eer(Compensated(published, Comparison(directions=0)))
    assert eer(Compensated(published)) < 0.6 * min(others)


@pytest.mark.parametrize("sessions", [1, 2])
@pytest.mark.parametrize("published", PUBLISHED, ids=lambda each: type(each).__name__)
def test_scores_are_finite_independent_and_zero_without_units(published, sessions):
    rng = np.random.default_rng(0)
    system, scorer = trained(Compensated(published), list(calls(rng, 3, sessions)))
    silent, (one, other) = spoken(""), calls(rng, 2, 1)
    found = scores(system, scorer, [[silent], [one], [one, silent]], [silent, spoken("a"), other])
    assert np.isfinite(found).all()
    assert not found[0].any()
    assert not found[:, 0].any()
    alone = scores(system, scorer, [[one]], [other]).item()
    assert alone != 0
    assert found[1:, 2] == pytest.approx(alone, abs=1e-4)
