"""Who appears where?"""

from earwitness.archive.archive import gather, index_for, read_folder
from earwitness.archive.people import Clusters, sort_out
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.corpus.recording import Corpus
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.report.archives import write_cluster_report


def cluster(
    folder: Corpus | PathLike,
    *,
    model: AnyModel = None,
    neural: Networks = None,
    index: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: PathLike | None = None,
) -> Clusters:
    """Group the voices of a folder, a manifest or a corpus by person. Labels are not looked at.

    Args:
        index: The file that keeps voiceprints between calls; `index_path()` if None.
        report: Where to write an HTML page of the result.
    """
    check_output(report, REPORT)
    (corpus, closed), engine = read_folder(folder), Engine.of(model, neural)
    with index_for(engine, index) as opened:
        archive = gather(corpus, engine, opened, jobs, scheduler, closed)
        clusters = sort_out(archive)
        if report is not None:
            write_cluster_report(clusters, archive.ratios, report)
    return clusters
