"""An MQTT broker inside the program, for machines that have none."""

import asyncio
import logging
import socket
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from amqtt.broker import Broker

from streams.errors import StreamError, cause

HOST = "127.0.0.1"
_USUAL_PORT = 1883
_FLUSH = 0.1  # Seconds for the last messages to reach subscribers; the broker has no way to wait for that.
_SHUTDOWN = 0.15  # Seconds that subscribers get to hang up.


def _bindable(port: int) -> int:
    with socket.create_server((HOST, port)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker(port: int | None = None) -> AsyncIterator[int]:
    """Listens on loopback and yields the port: by default 1883, or any free one if that is taken."""
    try:
        port = _bindable(_USUAL_PORT if port is None else port)
    except OSError as error:
        if port is not None:
            raise StreamError(f"{HOST}:{port}: {cause(error)}") from None
        port = _bindable(0)
    for noisy in ("amqtt", "transitions"):  # They log each subscriber that leaves as a failure.
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        broker = Broker(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
    await broker.start()
    try:
        yield port
    finally:
        await asyncio.sleep(_FLUSH)
        with suppress(TimeoutError):
            await asyncio.wait_for(broker.shutdown(), _SHUTDOWN)
