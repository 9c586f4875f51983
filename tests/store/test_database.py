import sqlite3
from pathlib import Path

import pytest

from earwitness import EarwitnessError, Store
from earwitness.store import database
from earwitness.store.database import transaction


@pytest.fixture
def path(tmp_path):
    with transaction(path := tmp_path / "50% of #1?.db", write=True, create=True):
        return path


def write(path, setting="cache_size = 9"):
    with transaction(path, write=True) as connection:
        connection.execute(f"PRAGMA {setting}")
        connection.execute("INSERT INTO model VALUES ('key', zeroblob(1000000))")


@pytest.mark.parametrize(
    ("setting", "code", "words"),
    [
        ("max_page_count = 1", "disk_full", "disk is full"),
        ("query_only = 1", "not_writable", "only"),
    ],
)
def test_a_sound_store_is_not_blamed_for_its_disk(path, setting, code, words):
    with pytest.raises(EarwitnessError, match=words) as caught:
        write(path, setting)
    assert caught.value.code == code
    write(path)


def test_a_locked_store_says_so(path, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0)
    other = sqlite3.connect(path)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(EarwitnessError) as caught:
        write(path)
    other.close()
    assert caught.value.code == "store_busy"


def test_a_store_opens_where_its_uri_would_name_a_server(path, monkeypatch):
    """As on a Windows share."""
    monkeypatch.setattr(Path, "as_uri", lambda self: f"file://server{self}")
    assert Store(path).speakers() == []


def test_an_unknown_name_is_told_from_an_empty_store(path):
    for place, code in ((path, "unknown_name"), (path.with_name("absent.db"), "empty_store")):
        with pytest.raises(EarwitnessError) as caught:
            Store(place).remove("ann")
        assert caught.value.code == code
