"""The pages of `search`, `cluster` and `audit`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from earwitness.archive.archive import Appearance, Survey
from earwitness.archive.auditing import Audit
from earwitness.archive.finding import Found
from earwitness.archive.grouping import Ratios
from earwitness.archive.neighbours import spread
from earwitness.archive.people import Clusters
from earwitness.base.types import PathLike
from earwitness.report.archive_plots import fit_plot, likeness_plot, rank_plot
from earwitness.report.page import write_page
from earwitness.wording import counted, describe_networks, describe_times, ratio_text

_ROWS = 2000  # in a table, beyond which a page is too heavy to open
_PEOPLE_DRAWN, _VOICES_DRAWN = 30, 240
_BARS = 200  # places along a timeline


def write_search_report(found: Found, person: str, path: PathLike) -> None:
    picture = rank_plot([hit.llr for hit in found.hits], found.compared)
    _write(path, "search.html", found.survey, found=found, person=person, picture=picture)


def write_cluster_report(clusters: Clusters, ratios: Ratios, path: PathLike) -> None:
    positions = defaultdict(list)
    for position, row in enumerate(clusters.rows):
        positions[row.speaker].append(position)
    people = clusters.people
    names = list(people)[:_PEOPLE_DRAWN]
    drawn = {name: spread(np.array(positions[name]), _VOICES_DRAWN // len(names)) for name in names}
    voices = np.concatenate(list(drawn.values()))
    llr = ratios(voices, voices)[1]
    np.fill_diagonal(llr, np.nan)
    picture = likeness_plot(llr, {name: len(own) for name, own in drawn.items()})
    _write(path, "cluster.html", clusters.survey, people=people, drawn=len(drawn), picture=picture)


def write_audit_report(audit: Audit, path: PathLike) -> None:
    points = [
        (each.llr, each.nearest_llr, each.misnamed)
        for each in audit.checked
        if each.llr is not None and each.nearest_llr is not None
    ]
    picture = fit_plot(*np.array(points).T) if points else None
    _write(path, "audit.html", audit.survey, audit=audit, picture=picture)


def timeline(appearance: Appearance) -> Sequence[tuple[int, int]]:
    """The start and width of each bar, on a line of `_BARS` from the file's start to its `end`."""
    filled = np.zeros(_BARS, bool)
    for start, end in np.array(appearance.turns) * _BARS / (appearance.end or 1):
        filled[int(start) : max(round(end), int(start) + 1)] = True
    edges = np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2)
    return [(start, end - start) for start, end in edges.tolist()]


def _write(path: PathLike, template: str, survey: Survey, **values: object) -> None:
    write_page(
        path,
        template,
        survey=survey,
        networks=describe_networks(survey.networks),
        most_rows=_ROWS,
        bars=_BARS,
        timeline=timeline,
        counted=counted,
        describe_times=describe_times,
        ratio=ratio_text,
        **values,
    )
