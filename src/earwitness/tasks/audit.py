"""Are this corpus's names right?"""

from earwitness.archive.archive import gather, index_for
from earwitness.archive.auditing import Audit, examine
from earwitness.base.errors import CorpusError
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.report.archives import write_audit_report


def audit(
    corpus: Corpus | PathLike,
    *,
    model: AnyModel = None,
    neural: Networks = None,
    index: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: PathLike | None = None,
) -> Audit:
    """Find recordings under the wrong name, one person under two names, and duplicates.

    Args:
        index: The file that keeps voiceprints between calls; `index_path()` if None.
        report: Where to write an HTML page of the result.
    """
    check_output(report, REPORT)
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    named = Corpus(corpus.name, tuple(each for each in corpus.recordings if each.speaker))
    if not named.recordings:
        raise CorpusError(
            f"{corpus.name}: names no speakers, so there is nothing to audit; "
            "put each person's files in a folder of their own, or list them in a manifest"
        )
    unnamed = [f"{each.source}: has no speaker" for each in corpus.recordings if not each.speaker]
    engine = Engine.of(model, neural)
    with index_for(engine, index) as opened:
        archive = gather(named, engine, opened, jobs, scheduler, unnamed)
        found = examine(archive, engine.jobs if jobs is None else jobs, scheduler)
    if report is not None:
        write_audit_report(found, report)
    return found
