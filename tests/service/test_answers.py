def test_it_is_healthy(service):
    assert service.client.get("/healthz").json() == {"status": "ok"}
