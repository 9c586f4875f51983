"""Grouping, accepting and checking names, on made-up ratios whose truth is known."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from earwitness.archive.finding import accept
from earwitness.archive.grouping import LEAST_BAR, average_linkage, group
from earwitness.archive.labels import check_names
from earwitness.archive.neighbours import blocks_along, nearest


class Crowd:
    """One person's ratios lie about 6, and strangers' about -4."""

    def __init__(self, sizes):
        rng = np.random.default_rng(0)
        self.people = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        vectors = rng.normal(size=(len(sizes), 256))[self.people]
        vectors += 0.6 * rng.normal(size=vectors.shape)
        self.vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        self.sketches = np.rint(127 * self.vectors[:, :96]).astype(np.int8)
        self.compared = 0

    def ratios(self, rows, columns):
        self.compared += len(rows) * len(columns)
        llr = 14 * self.vectors[rows] @ self.vectors[columns].T - 4
        return np.stack([llr, llr / 2])

    def truth(self):
        return {tuple(np.flatnonzero(self.people == each)) for each in set(self.people)}

    def grouped(self):
        return set(map(tuple, group(self.ratios, self.sketches).groups.values()))

    def check(self, names):
        voices = np.arange(len(names))
        return check_names(self.ratios, self.sketches, names, voices, voices >= 0)


def test_linkage_is_scipys():
    distances = np.random.default_rng(0).uniform(0, 14, 40 * 39 // 2)
    links = np.stack([8 - squareform(distances)] * 2)
    heights = 8 - linkage(distances, "average")[:, 2]
    merges = list(average_linkage(links, [1] * 40))
    assert 20 < len(merges) < 39
    assert [each.link for each in merges] == pytest.approx(heights[heights >= LEAST_BAR])
    assert [each.llr for each in merges] == pytest.approx([each.link for each in merges])


@pytest.mark.parametrize(
    "sizes",
    [[1], [2], [1, 1], [40], [1] * 40, [3, 1, 9, 1, 20], [400, *[1] * 200, *[4] * 50], [1] * 600],
    ids=lambda sizes: f"{sum(sizes)} of {len(sizes)}",
)
def test_people_are_found_whatever_their_number(sizes):
    crowd = Crowd(sizes)
    assert crowd.grouped() == crowd.truth()


def test_each_voice_costs_as_many_ratios_in_a_larger_archive():
    small, large = Crowd([5] * 120), Crowd([5] * 720)
    assert small.grouped() == small.truth()
    assert large.grouped() == large.truth()
    assert large.compared < 1.2 * 6 * small.compared


def test_a_link_that_convinces_among_few_does_not_among_many():
    def groups(count):
        links = np.full((2, count, count), -5.0)
        links[:, :2, :2] = 1.2
        return len(group(lambda *_: links, np.zeros((count, 1), np.int8)).groups)

    assert (groups(4), groups(400)) == (3, 400)


def test_a_doubtful_voice_has_its_own_weak_link():
    links = np.array([[0, 8, 3, -9], [8, 0, 1, -9], [3, 1, 0, -9], [-9, -9, -9, 0.0]])
    found = group(lambda *_: np.stack([links, links / 2]), np.zeros((4, 1), np.int8))
    assert found.llr.tolist() == pytest.approx([4, 4, 1, np.nan], nan_ok=True)


def test_a_hit_must_stand_out_of_its_setting():
    strangers = np.linspace(-6, 0, 30)
    assert accept(np.r_[7, 7, 6, 3, strangers], 2).tolist() == [True] * 3 + [False] * 31
    assert accept(np.r_[2.5, strangers], 2)[0]
    assert not accept(np.r_[2.5, strangers / 4 + 2], 2).any()
    assert not accept(np.r_[1.9, strangers], 2).any()


def test_nearest_is_the_plain_ranking():
    vectors = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    plain = np.argsort(1e9 * np.eye(600) - vectors @ vectors.T)[:, :3]
    assert np.array_equal(nearest(vectors, vectors, np.arange(600), 3), plain)


def test_blocks_keep_the_most_wanted_pairs_that_fit():
    blocks = blocks_along([(0, 1), (2, 3), (1, 2), (4, 0)], [2, 1, 2, 2, 1, 1], 4)
    assert [each.tolist() for each in blocks] == [[0, 1, 4], [2, 3]]


def test_swapped_names_are_found_and_put_right():
    crowd = Crowd([40, 2, 1, *[6] * 20])
    names = crowd.people.copy()
    moved = [np.flatnonzero(names == person)[0] for person in (0, 3, 4)]
    names[moved] = 5, 2, 0  # the second joins a name that has only one recording
    fits = crowd.check(names)
    assert np.flatnonzero(fits.misnamed).tolist() == sorted(moved)
    assert fits.rivals[moved].tolist() == [0, 3, 4]
    assert fits.belongs_elsewhere[moved].all()
    assert not fits.twins


def test_intruders_do_not_cast_doubt_on_a_names_own_recordings():
    crowd = Crowd([3, 8, 8, 8, 8])
    names = crowd.people.copy()
    moved = sorted(
        voice for person in (1, 2, 3, 4) for voice in np.flatnonzero(names == person)[:1]
    )
    names[moved] = 0
    assert np.flatnonzero(crowd.check(names).misnamed).tolist() == moved


def test_a_stranger_is_found_and_given_no_name():
    crowd = Crowd([6, 6, 6, 1])
    fits = crowd.check(crowd.people % 3)
    assert np.array_equal(fits.misnamed, crowd.people == 3)
    assert not fits.belongs_elsewhere.any()


def test_two_names_of_one_person_are_not_taken_for_wrong_names():
    crowd = Crowd([10, *[5] * 9])
    names = crowd.people.copy()
    names[np.flatnonzero(names == 0)[:4]] = 10
    fits = crowd.check(names)
    assert list(fits.twins) == [(0, 10)]
    assert not fits.misnamed.any()


def test_one_name_has_no_rivals():
    crowd = Crowd([4])
    fits = crowd.check(crowd.people)
    assert (fits.rivals == -1).all()
    assert not fits.misnamed.any()
