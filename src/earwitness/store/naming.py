"""Whether the best match of a search may be named. Pure functions of the ratios.

Ratios are calibrated against impostors of the probe's own sex and setting. Most of a large mixed
store are no such rivals, while a store that shares the probe's room has all of its ratios raised.
So each search learns both from how well its runners-up did.
"""

import math
from dataclasses import dataclass

import numpy as np

from earwitness.audio.source import check_voices
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Floats
from earwitness.stats.detection import Costs

RUNNERS_UP = 10
"""How many of the next best matches show the number of rivals."""

_SHAPE = 0.1  # of the gamma prior: so vague that the count can reach 100 times the store's size
_ODDS = 10.0  # to one, for the best match against all other enrolled people
_NAMES = 4  # most names of one person that are looked past
_TAIL = 10  # quantiles, or pairs of speakers, beyond which the data are too thin to count


@dataclass(frozen=True)
class Search:
    """What one search assumes and tolerates.

    Attributes:
        prior: The probability, before listening, that the speaker is enrolled.
        false_alarm_rate: The share of searches for a stranger that may name somebody.
        voices: How many are searched for in the recording. They share the false-alarm rate, and
            each must pass `verify` as one among so many.
    """

    prior: float = 0.5
    false_alarm_rate: float = 0.01
    voices: int = 1

    def __post_init__(self) -> None:
        check_voices(self.voices)
        for option in ("prior", "false_alarm_rate"):
            if not 1e-12 <= (value := getattr(self, option)) < 1:
                raise EarwitnessError(
                    f"the {option.replace('_', ' ')} is {value:g}; give a fraction from 1e-12 to "
                    "under 1, such as 0.01 for 1%",
                    option=option,
                )

    @property
    def same(self) -> float:
        """The reported ratio from which `verify` calls one of so many voices *same*."""
        return Costs().threshold + math.log(self.voices)


class Impostors:
    """The share S(x) of development non-targets whose unbounded ratio reaches x.

    Where they run out, S falls exponentially, and no faster than exp(-x). It is never above
    exp(-x), which holds for every true likelihood ratio (Markov's inequality).

    Args:
        quantiles: Of the non-targets' log-likelihood ratios, evenly spaced.
        pairs: The distinct pairs of speakers that they come from.
    """

    def __init__(self, quantiles: Floats, pairs: int) -> None:
        self._quantiles = np.sort(quantiles).astype(np.float64)
        count = math.ceil(len(quantiles) * min(_TAIL / min(len(quantiles), pairs), 0.25))
        self._tail, self._start = count / len(quantiles), float(self._quantiles[-count])
        self._scale = max(float(self._quantiles[-count:].mean()) - self._start, 1.0)

    def share(self, llr: float) -> float:
        if llr > self._start:
            share = self._tail * math.exp((self._start - llr) / self._scale)
        else:
            share = float(np.mean(self._quantiles >= llr))
        return min(share, math.exp(-max(llr, 0)))

    def threshold(self, share: float) -> float:
        """The least x with S(x) at most `share`, which is between 0 and 1."""
        if share < self._tail:
            least = self._start + self._scale * math.log(self._tail / share)
        else:
            last = self._quantiles[-1 - int(share * len(self._quantiles))]
            least = math.nextafter(float(last), math.inf)
        return min(least, -math.log(share))


@dataclass(frozen=True)
class Ruling:
    """Whether a search's best match may be named.

    Attributes:
        named: Whether the best match is the answer.
        ambiguous: Whether it went unnamed because another person matches convincingly too.
        threshold: The unbounded log-likelihood ratio that it needed.
        rivals: The effective number of impostors in the store.
    """

    named: bool
    ambiguous: bool
    threshold: float
    rivals: float


def rule(
    llr: Floats, unbounded: Floats, impostors: Impostors, *, enrolled: int, search: Search
) -> Ruling:
    """Rule on the search for one voice among `enrolled` people.

    `llr` and `unbounded` are the reported and unbounded ratios of at least the `RUNNERS_UP` + 4
    best of them, or of all, in falling order of `unbounded`. The best is named if

    1. `verify` would call it *same*;
    2. a stranger's best match would do as well at no more than the false-alarm rate;
    3. under the prior it is likelier than a stranger, and ten times as likely as the other people;
    4. no runner-up would convince a default search among those below it, as happens
       when one person has two names.
    """

    def assess(rank: int, search: Search, *, alone: bool = False) -> tuple[bool, float, float]:
        others, people, same = unbounded[rank + 1 :], enrolled - rank, search.same
        rate = search.false_alarm_rate / search.voices
        count = rivals(others, impostors, people)
        stranger = math.log(count * (1 - search.prior) / search.prior)
        answers = np.r_[stranger, [] if alone else others + math.log(_ODDS)]
        likeliest = float(np.logaddexp.reduce(answers))
        rare = impostors.threshold(rate / count)
        if (raised := lift(others, impostors, people)) > 0:
            rare = max(rare, impostors.threshold(rate / people) + raised)
        threshold = max(same, rare, likeliest)
        return bool(llr[rank] >= same and unbounded[rank] >= threshold), threshold, count

    convincing, threshold, count = assess(0, search)
    # A third name would pass for a rival of the second, so the last of them must be reached.
    ranks = range(1, min(len(llr), _NAMES))
    ambiguous = any(assess(rank, Search(), alone=True)[0] for rank in ranks)
    return Ruling(convincing and not ambiguous, ambiguous, threshold, count)


def rivals(others: Floats, impostors: Impostors, enrolled: int) -> float:
    """How many development impostors it would take to give these runners-up, best first.

    Among n impostors, the values of S near 0 are a Poisson process of rate n. This is the
    posterior mean of n given the k-th of them, under a gamma prior whose mean is `enrolled`.
    """
    k = min(RUNNERS_UP, len(others))
    reached = impostors.share(float(others[k - 1])) if k else 0.0
    return max((_SHAPE + k) / (_SHAPE / enrolled + reached), 1.0)


def lift(others: Floats, impostors: Impostors, enrolled: int) -> float:
    """How far the runners-up are above where they would be if everybody enrolled were a rival.

    A shared setting adds to every ratio. That swells the far tail more than the near one, so
    `rivals` alone would admit several times too many strangers. In a small store the median
    stands in for the k-th, since the worst matches say little about the best.
    """
    k = min(RUNNERS_UP, len(others), enrolled // 2)
    return float(others[k - 1]) - impostors.threshold(k / enrolled) if k else 0.0
