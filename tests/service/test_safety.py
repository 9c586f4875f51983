"""Who gets in, what is kept, and what is logged."""

import http.client
import logging
import re
import tempfile

import pytest
from starlette.datastructures import Headers

from earwitness import EarwitnessError
from earwitness.service.access import Access
from earwitness.service.monitor import is_anonymous


def test_every_route_but_health_needs_the_token(service):
    paths = service.client.get("/openapi.json").json()["paths"]
    for wrong in (
        "",
        "Bearer",
        f"Bearer {service.token}x",
        f"Basic {service.token}",
        b"Bearer \xe9",
    ):
        for path, methods in paths.items():
            for method, operation in methods.items():
                url = re.sub(r"{\w+}", "x", path)
                answer = service.client.request(method, url, headers={"Authorization": wrong})
                assert answer.status_code == (200 if path == "/healthz" else 401), path
                assert ("security" in operation) == (path != "/healthz")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_other_sites_are_refused_even_with_the_token(service, headers, status):
    for route in ("/v1/speakers", "/healthz"):
        answer = service.client.get(route, headers=headers)
        assert answer.status_code == status
        assert "access-control-allow-origin" not in answer.headers


def test_a_public_name_must_be_given_but_an_address_need_not():
    access = Access("t", ("Voices.example",), local=False)
    access.check_site(Headers({"host": "192.0.2.1:8765"}))
    for host in ("voices.example", "127.0.0.1:8765"):  # a proxy may pass on either
        access.check_site(Headers({"host": host, "origin": "https://voices.example"}))
    with pytest.raises(EarwitnessError, match="host name"):
        access.check_site(Headers({"host": "other.example"}))


def test_the_page_may_load_nothing_from_elsewhere(service):
    policy = service.client.get("/").headers["content-security-policy"]
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources <= {"'none'", "'self'", "blob:", "data:"}


@pytest.mark.parametrize(
    "path", ["/static/../gate.py", "/static/..%2Fgate.py", "/examples/README.md"]
)
def test_only_the_pages_own_files_are_served(service, path):
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"))
    connection.request("GET", path)
    assert connection.getresponse().status == 404
    connection.close()


def test_no_upload_makes_it_open_a_file(service, clips, monkeypatch):
    real = clips["a1"]
    monkeypatch.chdir(real.parent)
    lists = {
        "x.ffconcat": f"ffconcat version 1.0\nfile {real.name}\n",
        "x.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nfile:{real}\n#EXT-X-ENDLIST\n",
        str(real): "the name is that of a real recording",
        "-": "the name means standard input on the command line",
    }
    for name, text in lists.items():
        answer = service.post("/v1/speech", audio=(name, text.encode()))
        assert answer.json()["error"]["code"] == "not_audio"
    assert "uploaded file" in service.post("/v1/speech", audio=str(real)).json()["error"]["message"]


def test_a_large_upload_never_touches_the_disk(service, clips, monkeypatch):
    spooled = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", spooled.append)
    padded = ("x.wav", clips["a1"].read_bytes() + bytes(3_000_000))
    assert service.post("/v1/speakers/Ann/recordings", audio=padded, range="0-4").is_success
    assert not spooled
    assert not service.client.get("/v1/speakers/Ann").json()["recordings"][0]["audio"]


def test_a_crash_is_a_500_whose_log_has_no_message(start_service, caplog):
    service, name = start_service(), "Wilhelmina"

    def fail(name):
        raise KeyError(name)

    service.inside.store.recordings = fail
    with caplog.at_level(logging.INFO, "earwitness"):
        answer = service.client.get(f"/v1/speakers/{name}")
    assert (answer.status_code, answer.json()["error"]["code"]) == (500, "crash")
    assert "KeyError" in caplog.text
    assert name not in caplog.text + answer.text


def test_a_warning_about_an_upload_reaches_client_and_log_without_its_name(service, clips, caplog):
    cut_short = "Wilhelmina.wav", clips["a2"].read_bytes()[:-16_000]
    answer = service.post("/v1/verify", a=clips["a1"], b=cut_short)
    (warning,) = answer.headers.get_list("earwitness-warning")
    assert (answer.status_code, warning[:24]) == (200, "upload 2 stops 1 s short")
    logged = "".join(each.getMessage() for each in filter(is_anonymous, caplog.records))
    assert (warning in logged, "Wilhelmina" in logged) == (True, False)


def test_metrics_count_by_route_and_name_nobody(start_service, clips):
    service = start_service()
    service.post("/v1/verify", a=clips["a1"], b=clips["b"])
    for route in ("/v1/speakers/Wilhelmina", "/Wilhelmina"):
        service.client.get(route)
    service.client.request("WILHELMINA", "/")
    text = service.client.get("/metrics").text
    assert 'requests_total{method="GET",route="/v1/speakers/{name}",status="404"} 1.0' in text
    assert 'earwitness_errors_total{code="unknown_name"} 1.0' in text
    assert 'earwitness_decisions_total{decision="different"} 1.0' in text
    assert "earwitness_queue 0.0" in text
    assert "wilhelmina" not in text.lower()
