"""Queries as MQTT messages. A reply's topic is built here, from two checked levels of the query's."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

import aiomqtt

from spotter.errors import SpotterError
from spotter.live.thin import wire
from spotter.live.thin.answers import Answers
from spotter.live.thin.wire import QueryError
from streams.broker import BrokerAddress, Connection

log = logging.getLogger(__name__)

_UNSENT = 256  # Replies that may wait for a slow or absent broker. Further ones are dropped.


class MqttQueries:
    def __init__(self, answers: Answers, address: BrokerAddress, ca: str | None = None) -> None:
        self._answers, self._address, self._prefix = answers, address, address.prefix
        self._connection = Connection(address, ca, will=(wire.status_topic(self._prefix), "offline"))
        self._replies: asyncio.Queue[tuple[str, dict[str, Any]]] = asyncio.Queue(_UNSENT)
        self._pending: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Until cancelled, which makes the broker send the will."""
        await self._connection.run(self._session)

    async def _session(self, client: aiomqtt.Client) -> None:
        topics = wire.query_topic(self._prefix, "+", "+")
        # At QoS 0 a broker may not hold back queries until earlier ones are acknowledged.
        if any(getattr(granted, "is_failure", False) for granted in await client.subscribe(topics)):
            raise SpotterError(f"{self._address} does not let this user subscribe to {topics}")
        await client.publish(wire.status_topic(self._prefix), "online", qos=1, retain=True)
        log.info("answering %s on %s", topics, self._address)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._send(client))
            async for message in client.messages:
                # A retained query is an old one, which would be answered again at every start.
                if not message.retain and (asker := wire.asker(self._prefix, message.topic.value)):
                    self._take(bytes(message.payload), *asker)

    def _take(self, query: bytes, client: str, number: str) -> None:
        topic = wire.reply_topic(self._prefix, client, number)
        try:
            task = asyncio.create_task(self._await(topic, self._answers.ask(query, client)))
        except QueryError as error:
            self._reply(topic, error.record())
        else:
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)

    async def _await(self, topic: str, answer: Awaitable[dict[str, Any]]) -> None:
        try:
            self._reply(topic, await answer)
        except QueryError as error:
            self._reply(topic, error.record())

    def _reply(self, topic: str, record: dict[str, Any]) -> None:
        with suppress(asyncio.QueueFull):
            self._replies.put_nowait((topic, record))

    async def _send(self, client: aiomqtt.Client) -> None:
        while True:
            topic, record = await self._replies.get()
            await client.publish(topic, json.dumps(record), qos=1)
