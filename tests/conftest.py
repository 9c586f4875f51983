import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from voices import write_corpus

import earwitness
from earwitness.cli import main
from earwitness.hub import notices

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep every test, and every process that one starts, from the hub and the user's networks."""
    home, patch = tempfile.TemporaryDirectory(prefix="earwitness-hub-"), pytest.MonkeyPatch()
    config.add_cleanup(home.cleanup)
    config.add_cleanup(patch.undo)
    for name in list(os.environ):
        if name.startswith(("HF_TOKEN", "HUGGING")) or name == "TRANSFORMERS_OFFLINE":
            patch.delenv(name)
    for name in ("HF_ASSETS_CACHE", "HF_HUB_CACHE", "EARWITNESS_NETWORKS"):
        patch.delenv(name, raising=False)
    patch.setenv("HF_HOME", home.name)
    patch.setenv("HF_HUB_OFFLINE", "1")
    patch.setenv("EARWITNESS_INDEX", str(Path(home.name, "index.db")))
    # A process says once that it lacks CAM++, which would fall to whichever test came first.
    patch.setattr(notices.log, "disabled", True)


@pytest.fixture(scope="session")
def shared():
    """Reference data that is not part of the project, in a folder beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared, which is not part of the project")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Sixteen synthetic talkers to train on."""
    return write_corpus(tmp_path_factory.mktemp("data") / "train", range(16))


@pytest.fixture(scope="session")
def strangers(tmp_path_factory):
    """Eight other talkers, with a trial list and enrolments."""
    folder = write_corpus(tmp_path_factory.mktemp("data") / "eval", range(100, 108), takes=3)
    people = [f"s{number}" for number in range(100, 108)]
    labels = {True: "target", False: "nontarget"}
    for name, suffix in (("trials-single", "-0"), ("trials-pooled", "")):
        lines = [f"{a}{suffix} {b}-2 {labels[a == b]}\n" for a in people for b in people]
        (folder / name).write_text("".join(lines))
    (folder / "enrollments").write_text("".join(f"{p} {p}-0 {p}-1\n" for p in people))
    return folder


@pytest.fixture(scope="session")
def model_file(corpus, tmp_path_factory):
    """The default systems, really trained, with fewer folds and copies to save time."""
    path = tmp_path_factory.mktemp("model") / "model.ewm"
    settings = earwitness.Settings(folds=2, augmentation=earwitness.Augmentation(1, (1.1,)))
    earwitness.train(corpus, settings).save(path)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return earwitness.load(model_file)


@pytest.fixture
def run(capsys):
    """Run a command in this process: its exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
