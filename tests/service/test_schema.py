"""Requests that schemathesis makes up from the OpenAPI document."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

EXAMPLES = int(os.environ.get("EARWITNESS_TEST_EXAMPLES", "8"))


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_no_request_is_a_server_error(service, clips, mode):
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
        if mode.value == "positive" or operation.body:
            real = st.just(False) if operation.path == "/v1/report" else st.booleans()
            cases = operation.as_strategy(generation_mode=mode)
            thorough(given(case=cases, real=real)(attempt))()
    assert 422 in statuses
