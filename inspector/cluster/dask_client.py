"""Opening a Dask client. Only this module imports Dask, which is optional."""

import logging
import re

import distributed

from inspector.errors import InspectorError

CONNECT_SECONDS = 5

KilledWorker = distributed.KilledWorker
CommClosedError = distributed.comm.CommClosedError


class Client(distributed.Client):  # type: ignore[misc]  # Dask is not type-checked.
    def start(self, **options: object) -> None:
        """Dask leaves a client that failed to the garbage collector, whose closing of it can deadlock."""
        try:
            super().start(**options)
        except Exception:
            self.close()
            self._loop_runner.stop()  # After a time-out, closing leaves its thread running.
            raise


def connect(address: str) -> Client:
    # Dask would print the tracebacks of the failures that we put into words.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if not re.fullmatch(r".+:\d+", address):
        raise InspectorError(f"{address} is no address of a scheduler. One looks like tcp://host:8786.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise InspectorError(
            f"No Dask scheduler answers at {address}. "
            'Check the address, and that "dask scheduler" is running there.'
        ) from None
