"""Speaker verification with calibrated likelihood ratios that explain themselves.

Names are imported on first use, so that a program pays only for the parts that it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "archive.finding": ("Found",),
    "archive.auditing": ("Audit",),
    "archive.people": ("Clusters",),
    "archive.place": ("delete_index", "index_path"),
    "tasks.audit": ("audit",),
    "tasks.cluster": ("cluster",),
    "tasks.search": ("search",),
    "audio.excerpt": ("excerpt",),
    "audio.source": ("Signal", "Source"),
    "audio.turns": ("read_turns",),
    "base.errors": ("AudioError", "EarwitnessError"),
    "corpus.design": ("trials",),
    "corpus.embeddings": ("Embeddings", "read_embeddings"),
    "case.brief": ("Case", "Particulars"),
    "case.comparison": ("Comparison",),
    "case.file": ("read_case",),
    "corpus.read": ("read_corpus",),
    "corpus.recording": ("Corpus", "Recording"),
    "corpus.scores": ("Scores", "read_scores", "write_scores"),
    "corpus.trials": ("Trials", "read_trials", "write_trials"),
    "engine": ("Engine",),
    "evaluation.evaluate": ("Evaluation", "evaluate"),
    "evaluation.fuse": ("Fused", "fuse"),
    "evaluation.paired": ("PairedEvaluation", "evaluate_pair"),
    "evaluation.rttms": ("DiarizationEvaluation", "evaluate_diarization"),
    "experiments.run": ("experiment",),
    "live.stream": ("Stream", "Update"),
    "model.model": ("Model", "load"),
    "report.case": ("case_report",),
    "tasks.compare": ("compare",),
    "report.evaluation": ("write_evaluation_report",),
    "tasks.embed": ("embed",),
    "tasks.networks": ("NetworkStatus", "download_networks", "networks"),
    "tasks.score": ("score",),
    "tasks.segment": ("plot_prosody", "segment"),
    "stats.detection": ("Costs",),
    "store.identification": ("Identification",),
    "store.people": ("Person",),
    "store.store": ("Store",),
    "training.calibrate": ("calibrate",),
    "training.settings": ("Settings",),
    "training.takes": ("Augmentation",),
    "training.train": ("train",),
    "verdict": ("SeveralVoices", "Verdict"),
    "tasks.diarize": ("diarize",),
    "voices.diarization": ("Diarization", "Voice"),
    "voices.labels": ("write_turns",),
    "tasks.verify": ("verify",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

if TYPE_CHECKING:
    from earwitness.archive.auditing import Audit as Audit
    from earwitness.archive.finding import Found as Found
    from earwitness.archive.people import Clusters as Clusters
    from earwitness.archive.place import delete_index as delete_index
    from earwitness.archive.place import index_path as index_path
    from earwitness.audio.excerpt import excerpt as excerpt
    from earwitness.audio.source import Signal as Signal
    from earwitness.audio.source import Source as Source
    from earwitness.audio.turns import read_turns as read_turns
    from earwitness.base.errors import AudioError as AudioError
    from earwitness.base.errors import EarwitnessError as EarwitnessError
    from earwitness.case.brief import Case as Case
    from earwitness.case.brief import Particulars as Particulars
    from earwitness.case.comparison import Comparison as Comparison
    from earwitness.case.file import read_case as read_case
    from earwitness.corpus.design import trials as trials
    from earwitness.corpus.embeddings import Embeddings as Embeddings
    from earwitness.corpus.embeddings import read_embeddings as read_embeddings
    from earwitness.corpus.read import read_corpus as read_corpus
    from earwitness.corpus.recording import Corpus as Corpus
    from earwitness.corpus.recording import Recording as Recording
    from earwitness.corpus.scores import Scores as Scores
    from earwitness.corpus.scores import read_scores as read_scores
    from earwitness.corpus.scores import write_scores as write_scores
    from earwitness.corpus.trials import Trials as Trials
    from earwitness.corpus.trials import read_trials as read_trials
    from earwitness.corpus.trials import write_trials as write_trials
    from earwitness.engine import Engine as Engine
    from earwitness.evaluation.evaluate import Evaluation as Evaluation
    from earwitness.evaluation.evaluate import evaluate as evaluate
    from earwitness.evaluation.fuse import Fused as Fused
    from earwitness.evaluation.fuse import fuse as fuse
    from earwitness.evaluation.paired import PairedEvaluation as PairedEvaluation
    from earwitness.evaluation.paired import evaluate_pair as evaluate_pair
    from earwitness.evaluation.rttms import DiarizationEvaluation as DiarizationEvaluation
    from earwitness.evaluation.rttms import evaluate_diarization as evaluate_diarization
    from earwitness.experiments.run import experiment as experiment
    from earwitness.live.stream import Stream as Stream
    from earwitness.live.stream import Update as Update
    from earwitness.model.model import Model as Model
    from earwitness.model.model import load as load
    from earwitness.report.case import case_report as case_report
    from earwitness.report.evaluation import write_evaluation_report as write_evaluation_report
    from earwitness.stats.detection import Costs as Costs
    from earwitness.store.identification import Identification as Identification
    from earwitness.store.people import Person as Person
    from earwitness.store.store import Store as Store
    from earwitness.tasks.audit import audit as audit
    from earwitness.tasks.cluster import cluster as cluster
    from earwitness.tasks.compare import compare as compare
    from earwitness.tasks.diarize import diarize as diarize
    from earwitness.tasks.embed import embed as embed
    from earwitness.tasks.networks import NetworkStatus as NetworkStatus
    from earwitness.tasks.networks import download_networks as download_networks
    from earwitness.tasks.networks import networks as networks
    from earwitness.tasks.score import score as score
    from earwitness.tasks.search import search as search
    from earwitness.tasks.segment import plot_prosody as plot_prosody
    from earwitness.tasks.segment import segment as segment
    from earwitness.tasks.verify import verify as verify
    from earwitness.training.calibrate import calibrate as calibrate
    from earwitness.training.settings import Settings as Settings
    from earwitness.training.takes import Augmentation as Augmentation
    from earwitness.training.train import train as train
    from earwitness.verdict import SeveralVoices as SeveralVoices
    from earwitness.verdict import Verdict as Verdict
    from earwitness.voices.diarization import Diarization as Diarization
    from earwitness.voices.diarization import Voice as Voice
    from earwitness.voices.labels import write_turns as write_turns
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
