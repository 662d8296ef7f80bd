"""The broker that `--mqtt` names. Light to import, so that `--help` is quick."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from spotter.errors import UsageError

if TYPE_CHECKING:
    from streams.broker import BrokerAddress

log = logging.getLogger(__name__)

_PREFIX = "spotter"
MQTT_VARIABLES = "SPOTTER_MQTT"
_EMBEDDED = re.compile(r"embedded(?::([0-9]+))?")


@asynccontextmanager
async def broker_address(url: str) -> AsyncIterator["BrokerAddress"]:
    """Where to connect. For `embedded`, a broker runs there until the block ends."""
    from streams.broker import BrokerAddress

    if embedded := _EMBEDDED.fullmatch(url):
        from streams.embedded import HOST, embedded_broker

        wish = int(embedded[1]) if embedded[1] else None
        if wish and wish > 65535:
            raise UsageError(f"--mqtt: {wish} is not a port")
        async with embedded_broker(wish) as port:
            address = BrokerAddress(HOST, port, _PREFIX)
            log.info("embedded MQTT broker at %s, topics %s/#", address, _PREFIX)
            yield address
        return
    try:
        address = BrokerAddress.parse(url, _PREFIX, MQTT_VARIABLES)
    except ValueError as error:
        raise UsageError(f"--mqtt: {error}") from None
    yield address
