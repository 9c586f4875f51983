"""Scoring trials by the cosines of embeddings."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.types import Floats
from earwitness.corpus.embeddings import Embeddings
from earwitness.corpus.scores import find_names
from earwitness.corpus.trials import Trials

log = logging.getLogger(__name__)

type Enrollments = Mapping[str, Sequence[str]]

_BLOCK = 1024  # trials


def cosines(embeddings: Embeddings, trials: Trials, enrollments: Enrollments) -> Floats:
    """Each trial's cosine, or NaN where a side has no vector.

    A model is a name in `enrollments`, for the mean of its recordings' unit vectors, or else an id.
    """
    members = [enrollments.get(name, [name]) for name in trials.models]
    names = list(dict.fromkeys([*(name for own in members for name in own), *trials.tests]))
    found = find_names(names, embeddings.ids)
    # Apart from the rest, since two spellings may both mean one vector.
    others = [name for name, place in zip(names, found, strict=True) if place < 0]
    found[found < 0] = find_names(others, embeddings.ids, loosely=True)
    places = dict(zip(names, found, strict=True))
    # A name that has no vector is at -1, which is this last row.
    vectors = np.vstack([embeddings.vectors, np.zeros_like(embeddings.vectors[:1])], dtype=float)
    vectors = np.nan_to_num(_unit(vectors))
    models = _unit(np.array([vectors[[places[name] for name in own]].sum(0) for own in members]))
    tests = _unit(vectors[[places[name] for name in trials.tests]])
    scores = np.empty(len(trials))
    for start in range(0, len(trials), _BLOCK):
        rows = slice(start, start + _BLOCK)
        scores[rows] = np.vecdot(models[trials.model_index[rows]], tests[trials.test_index[rows]])
    lacking = [name for name, place in places.items() if not vectors[place].any()]
    if np.isnan(scores).all():
        raise CorpusError(
            f"no trial has a vector on both sides: {lacking[0]!r} has none, and the ids are such "
            f"as {embeddings.ids[0]!r}; models of several recordings need their enrolments",
            code="no_common_trials",
            option="enrollments",
        )
    if lacking:
        log.warning("%d names have no usable vector, such as %r", len(lacking), lacking[0])
    return scores


def _unit(vectors: Floats) -> Floats:
    """Rows of length 1, and of NaN where there is no direction."""
    with np.errstate(invalid="ignore"):
        scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled
