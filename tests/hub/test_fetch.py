"""Getting a network's file, from a stand-in hub and once from the real one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from stand_in import CONTENT, NETWORK

import earwitness
from earwitness.base.errors import ModelError
from earwitness.features.runtime import open_session
from earwitness.hub import fetch as fetching
from earwitness.hub.catalogue import KNOWN
from earwitness.hub.fetch import fetch
from earwitness.hub.places import destination, find, hub_cache

SCRIPT = """
import stand_in, sys
from earwitness.hub.fetch import fetch
stand_in.pin()
print("ready", flush=True)
print(fetch(stand_in.KNOWN["campplus"]).stat().st_size, "huggingface_hub" in sys.modules)
"""


def start(script):
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    command, environment = [sys.executable, "-c", script], os.environ | {"PYTHONPATH": paths}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def by_default():
    return fetch(KNOWN["campplus"], asked=False)


def test_the_pinned_file_is_downloaded_once_to_where_the_hubs_client_finds_it(hub):
    path, own = by_default(), KNOWN["campplus"]
    assert (path.read_bytes(), by_default()) == (CONTENT, path)
    assert hub.asked == [f"/{own.repository}/resolve/{own.revision}/{own.file}"]
    found = huggingface_hub.try_to_load_from_cache(
        own.repository, own.file, hub_cache(), own.revision
    )
    assert found == str(path)
    assert not huggingface_hub.scan_cache_dir(hub_cache()).warnings


def test_only_a_download_that_was_asked_for_says_who_the_user_is(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    by_default()
    earwitness.download_networks("segmentation")
    assert hub.tokens == [None, "Bearer made-up"]


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("refusing", "status 403"),
        ("hanging up", "connection failed"),
        ("silent", "silent"),
        ("stalling", "silent"),
        ("trickling", "too slow"),
        ("cut short", "connection failed"),
        ("wrong hash", "wrong SHA-256"),
        ("endless", "wrong SHA-256"),
    ],
)
def test_a_failure_keeps_nothing_and_is_remembered_until_the_user_asks(
    hub, monkeypatch, mode, cause
):
    hub.mode = mode
    if cause in ("silent", "too slow"):
        monkeypatch.setattr(fetching, "_SHORT_PATIENCE", 1.0)
    for _ in range(2):
        with pytest.raises(ModelError, match=f"{cause}.*earwitness networks download") as caught:
            by_default()
        assert caught.value.code == "download_failed"
    assert len(hub.asked) == 1
    assert not [path for path in hub_cache().glob("models*/**/*") if path.is_file()]
    hub.mode = "reachable"
    assert fetch(KNOWN["campplus"]).read_bytes() == CONTENT


def test_a_failure_is_forgotten_in_time_and_counts_for_one_hub_only(hub, monkeypatch):
    hub.mode = "refusing"
    for endpoint in (hub.url, f"{hub.url}/mirror"):
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        with pytest.raises(ModelError):
            by_default()
    assert len(hub.asked) == 2
    hub.mode = "reachable"
    for note in hub_cache().rglob("*.failed"):
        os.utime(note, (0, 0))
    assert by_default().read_bytes() == CONTENT


def test_two_processes_download_once_and_a_third_does_not_import_the_client(hub):
    hub.mode = "waiting"
    with start(SCRIPT) as first, start(SCRIPT) as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        hub.released.set()
        said = sorted(each.stdout.read() for each in (first, second))
    assert said == [f"{len(CONTENT)} {imported}\n" for imported in (False, True)]
    with start(SCRIPT) as third:
        assert third.stdout.read() == f"ready\n{len(CONTENT)} False\n"
    assert len(hub.asked) == 1


def test_offline_a_copy_of_any_revision_counts_if_it_has_the_hash(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE is set"):
        fetch(KNOWN["campplus"])
    pinned = destination(KNOWN["campplus"])
    other = pinned.parent.with_name("f" * 40) / pinned.name
    other.parent.mkdir(parents=True)
    shutil.copy(NETWORK, other)
    assert (by_default(), hub.asked) == (other, [])


def test_a_damaged_copy_is_replaced(hub):
    path = by_default()
    path.write_bytes(CONTENT[::-1])
    os.utime(path, (0, 0))
    assert find(KNOWN["campplus"]) is None
    assert by_default().read_bytes() == CONTENT


def test_a_cache_that_cannot_be_written_costs_no_download(hub, tmp_path):
    (tmp_path / "home").write_text("a file, under which not even root can write")
    with pytest.raises(ModelError, match=r"cannot be written.*set HF_HOME"):
        by_default()
    assert not hub.asked


def test_a_copy_that_is_here_is_used_without_writing(hub):
    path = by_default()
    shutil.rmtree(hub_cache() / ".locks")
    before = {each: each.stat().st_mtime_ns for each in hub_cache().rglob("*")}
    assert by_default() == path
    assert before == {each: each.stat().st_mtime_ns for each in hub_cache().rglob("*")}


def test_no_other_network_is_downloaded_unasked(hub):
    name = "resnet34"
    with pytest.raises(ModelError, match="only on request"):
        fetch(KNOWN[name], asked=False)
    assert not hub.asked
    assert fetch(KNOWN[name]).read_bytes() == CONTENT
    assert name in [each.name for each in earwitness.networks() if each.path]


def test_a_folder_stands_in_for_the_hub_and_only_the_command_fills_it(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("EARWITNESS_NETWORKS", str(tmp_path))
    with pytest.raises(ModelError, match=r"EARWITNESS_NETWORKS.*campplus\.onnx"):
        fetch(KNOWN["campplus"])
    assert not hub.asked
    (tmp_path / "campplus.onnx").write_text("another export")
    earwitness.download_networks()
    assert by_default().read_text() == "another export"
    assert (tmp_path / "segmentation.onnx").read_bytes() == CONTENT


def test_the_command_lists_and_downloads(hub, run):
    status, text, _ = run("networks")
    assert (status, text.count("not on this machine"), hub.asked) == (0, 2, [])
    assert all(words in text for words in ("CAM++", "Apache-2.0", "MIT", "`diarize`"))
    assert run("networks", "download", "camplus")[0] == 2
    hub.mode = "refusing"
    status, text, errors = run("networks", "download", "--json")
    assert (status, json.loads(text)["error"]["code"]) == (2, "download_failed")
    assert (errors.count("\n"), len(hub.asked)) == (1, 2)
    hub.mode = "reachable"
    assert run("networks", "download", "campplus")[1].count("not on this machine") == 1
    listed = json.loads(run("networks", "--json", "download")[1])
    assert [Path(each["path"]).read_bytes() for each in listed] == [CONTENT] * 2
    assert json.loads(run("networks", "--json")[1]) == listed


def test_a_terminal_shows_a_bar(hub, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    by_default()
    assert f"{len(CONTENT) / 1000:.1f} kB" in capsys.readouterr().err


def test_the_real_hub_has_the_pinned_segmentation_network(online):
    try:
        path = fetch(KNOWN["segmentation"])
    except ModelError as error:
        if "SHA-256" in str(error):
            raise
        pytest.skip(f"needs Hugging Face: {error}")
    silence = {"input_values": np.zeros((1, 1, 160_000), np.float32)}
    (logits,) = open_session(path, "segmentation").run(None, silence)
    assert logits.shape[2] == 7
    assert not logits.argmax(axis=2).any()  # nobody speaks
