"""Requests that schemathesis makes up from the OpenAPI document."""

import os
import subprocess
import sys

import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

EXAMPLES = int(os.environ.get("EARWITNESS_TEST_EXAMPLES", "8"))


def test_no_malformed_request_is_a_server_error(service, tmp_path):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
    command += [
        "run",
        f"{service.url}/openapi.json",
        "-H",
        f"Authorization: Bearer {service.token}",
    ]
    command += ["--phases", "coverage", "--checks", "not_a_server_error", "--seed", "1"]
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_answers_to_valid_requests_are_as_documented(service, clips):
    schema = schemathesis.openapi.from_dict(service.client.get("/openapi.json").json())
    operations = [each.ok() for each in schema.get_all_operations()]
    audio, statuses = clips["b"].read_bytes()[:24_044], set()

    def attempt(case, real):
        # Made-up bytes are never audio, and would leave the work behind the forms untried.
        if real and isinstance(case.body, dict):
            case.body |= dict.fromkeys(case.body.keys() & {"a", "b", "audio"}, audio)
        if real and "name" in (case.path_parameters or {}) and case.method != "DELETE":
            case.path_parameters["name"] = "Bo"
        answer = case.call(service.url, headers={"Authorization": f"Bearer {service.token}"})
        checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
        case.validate_response(answer, checks=checks)
        statuses.add(answer.status_code)

    service.post("/v1/speakers/Bo/recordings", audio=clips["b"])
    thorough = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    for operation in operations:
        real = st.just(False) if operation.path == "/v1/report" else st.booleans()
        thorough(given(case=operation.as_strategy(), real=real)(attempt))()
    assert {200, 404, 422} <= statuses
