"""`earwitness serve` as a process of its own."""

import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

import earwitness


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_with_no_options_it_makes_a_token_logs_no_name_and_stops_cleanly(clips, tmp_path):
    store = tmp_path / "people.db"
    command = [sys.executable, "-m", "earwitness", "serve", "--port", "0", "--store", store]
    environment = {name: value for name, value in os.environ.items() if name != "EARWITNESS_TOKEN"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            link = process.stdout.readline()
            url, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/#token=(\S{32})\n", link).groups()
            cut_short = clips["a1"].read_bytes()[:-4000]  # the library warns of it by name
            request = httpx.Request(
                "POST",
                f"{url}/v1/speakers/Wilhelmina/recordings",
                headers={"Authorization": f"Bearer {token}"},
                files={"audio": ("Wilhelmina.wav", cut_short)},
            )
            body = request.read()
            with socket.create_connection(("127.0.0.1", request.url.port), 60) as own:
                head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
                head += "Expect: 100-continue\r\n"
                own.sendall(f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode())
                assert own.recv(1000).startswith(b"HTTP/1.1 100")
                process.send_signal(signal.SIGTERM)
                own.sendall(body)
                assert own.recv(12) == b"HTTP/1.1 200"
            rest, log = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, rest) == (0, "")
    assert "POST /v1/speakers/{name}/recordings 200" in log
    assert "Wilhelmina" not in log
    assert token not in log
    assert [person.name for person in earwitness.Store(store).speakers()] == ["Wilhelmina"]


def test_what_keeps_it_from_starting_is_said_in_a_line(run, service, tmp_path, monkeypatch):
    def complaint(*options):
        status, printed, said = run("serve", "--neural", "none", "--port", 0, *options)
        assert (status, printed, said.count("\n")) == (2, "", 1)
        return said

    (other := tmp_path / "other.db").write_bytes(b"no database" * 100)
    assert "in use (--port)" in complaint("--port", service.url.rpartition(":")[2])
    assert "no host name" in complaint("--allow-host", "https://voices.example")
    assert "speaker store" in complaint("--store", other)
    monkeypatch.setenv("EARWITNESS_TOKEN", "two words")
    assert "token" in complaint()
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "earwitness[service]" in complaint()
