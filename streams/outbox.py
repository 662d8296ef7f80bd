"""Holds messages for a broker that may be away, in bounded memory, and never makes the caller wait."""

import asyncio
from collections import OrderedDict, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count, islice
from time import monotonic
from typing import Literal, get_args

import aiomqtt

from streams.broker import BrokerAddress, Connection, cancelled

Phase = Literal["new", "update", "end", "whole"]
"""A story that is `whole` is one message."""
_Key = tuple[Hashable, Hashable]  # A story and a phase, or a retained topic and a serial number.

_KEPT = 3000  # Messages kept through an outage: about a thousand stories, and under 2 MB.
_IN_FLIGHT = 8  # Sent before their acknowledgements are awaited. Below what brokers allow.
_BURST = 64  # Passing messages kept for a topic while the link keeps up, as when a file is read flat out.
_CONGESTED = 0.5  # Seconds for one sending, after which only each topic's newest is worth the link.


@dataclass
class _Message:
    topic: str
    payload: str
    retain: bool = False
    tried: bool = False


class Outbox:
    """Says `online` and `offline` on the topic `presence`, the latter also as its will."""

    def __init__(
        self, address: BrokerAddress, presence: str, ca: str | None = None, kept: int = _KEPT
    ) -> None:
        self.connection = Connection(address, ca, (presence, "offline"))
        self.dropped = 0
        """Stories given up for want of room."""
        self._presence, self._kept = presence, kept
        self._retained: dict[str, str] = {}
        self._sure: OrderedDict[_Key, _Message] = OrderedDict()
        self._untold: OrderedDict[Hashable, None] = OrderedDict()  # Stories that ended before any was sent.
        self._passing: dict[str, deque[bytes | str]] = defaultdict(lambda: deque(maxlen=_BURST))
        self._serial = count()
        self._has_sure, self._has_passing = asyncio.Event(), asyncio.Event()
        self._ending = False

    @property
    def waiting(self) -> int:
        """Messages that the broker has yet to acknowledge."""
        return len(self._sure)

    def retain(self, topic: str, payload: str) -> None:
        """QoS 1 and retained, if it is a change. The last is sent again on every new connection."""
        if self._retained.get(topic) != payload:
            self._retained[topic] = payload
            if self.connection.connected.is_set():
                roomy = len(self._sure) < self._kept
                self._queue((topic, next(self._serial) if roomy else None), _Message(topic, payload, True))

    def tell(self, topic: str, payload: str, story: Hashable, phase: Phase) -> None:
        """QoS 1, in order. An update replaces one that waits. Without room, the oldest stories go whole."""
        self._queue((story, phase), _Message(topic, payload))
        opening = self._sure.get((story, "new"))
        if phase == "whole" or (phase == "end" and opening and not opening.tried):
            self._untold[story] = None
        while len(self._sure) > self._kept and self._untold:
            oldest, _ = self._untold.popitem(last=False)
            for part in get_args(Phase):
                self._sure.pop((oldest, part), None)
            self.dropped += 1

    def offer(self, topic: str, payload: bytes | str) -> None:
        """QoS 0. Lost while the broker is away, and to a newer one while it is slow."""
        if self.connection.connected.is_set():
            self._passing[topic].append(payload)
            self._has_passing.set()

    def end(self) -> None:
        """Let `run` return once all is sent."""
        self._ending = True
        self._has_sure.set()
        self._has_passing.set()

    async def run(self) -> None:
        await self.connection.run(self._session)

    def _queue(self, key: _Key, message: _Message) -> None:
        self._sure[key] = message
        self._sure.move_to_end(key)
        self._has_sure.set()

    async def _session(self, client: aiomqtt.Client) -> None:
        self._passing.clear()
        self._sure = OrderedDict(item for item in self._sure.items() if not item[1].retain)
        for topic, payload in self._retained.items():
            self._queue((topic, None), _Message(topic, payload, True))
        async with asyncio.TaskGroup() as group:
            listening = group.create_task(_listen(client))
            await client.publish(self._presence, "online", qos=1, retain=True)
            await asyncio.wait(
                [group.create_task(send(client)) for send in (self._send_sure, self._send_passing)]
            )
            await client.publish(self._presence, "offline", qos=1, retain=True)
            listening.cancel()

    async def _send_sure(self, client: aiomqtt.Client) -> None:
        while (self._sure or not self._ending) and not cancelled():
            self._has_sure.clear()
            if not self._sure:
                await self._has_sure.wait()
            async with asyncio.TaskGroup() as group:
                for key, message in islice(self._sure.items(), _IN_FLIGHT):
                    message.tried = True
                    self._untold.pop(key[0], None)
                    group.create_task(self._deliver(client, key, message))

    async def _deliver(self, client: aiomqtt.Client, key: _Key, message: _Message) -> None:
        await client.publish(message.topic, message.payload, qos=1, retain=message.retain)
        if self._sure.get(key) is message:
            del self._sure[key]

    async def _send_passing(self, client: aiomqtt.Client) -> None:
        keep = _BURST
        while (self._passing or not self._ending) and not cancelled():
            self._has_passing.clear()
            if not self._passing:
                await self._has_passing.wait()
            batch = [(topic, each) for topic, queue in self._passing.items() for each in list(queue)[-keep:]]
            self._passing.clear()
            began = monotonic()
            async with asyncio.TaskGroup() as group:
                for topic, payload in batch:
                    group.create_task(client.publish(topic, payload))
            keep = 1 if monotonic() - began > _CONGESTED else _BURST


async def _listen(client: aiomqtt.Client) -> None:
    """Raises as soon as the connection is lost, even while there is nothing to send."""
    async for _ in client.messages:
        pass
