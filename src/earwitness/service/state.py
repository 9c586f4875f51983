"""All that one server holds, and how a route comes by it."""

from starlette.requests import HTTPConnection

from earwitness.engine import Engine
from earwitness.service.access import Access
from earwitness.service.calls import Calls
from earwitness.service.lanes import Lanes
from earwitness.service.limits import Limits
from earwitness.service.monitor import Monitor
from earwitness.service.places import Places
from earwitness.store.store import Store


class Service:
    """What all requests share: the engine, the store, the queues and the live calls.

    Attributes:
        engine: For what involves nobody enrolled. The store runs on its own model, which may
            differ.
    """

    def __init__(self, engine: Engine, store: Store, access: Access, limits: Limits) -> None:
        self.engine, self.store, self.access, self.limits = engine, store, access, limits
        self.lanes, self.calls = Lanes(limits), Calls()
        self.queue = Places(limits.queue, "waiting requests", code="busy")
        self.large_uploads = Places(limits.long_queue, "large uploads", code="busy")
        self.streams = Places(limits.streams, "live streams", code="too_many_streams")
        self.monitor = Monitor(
            {"queue": self.queue, "long_queue": self.lanes.long_places, "streams": self.streams}
        )


def service_of(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service
