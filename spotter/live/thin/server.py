"""Runs both transports over one library, until it is stopped."""

import asyncio
from contextlib import AsyncExitStack

import numpy as np

from spotter.library import Library
from spotter.live.brokers import broker_address
from spotter.live.loop import run_until_stopped
from spotter.live.server.access import Access, serve
from spotter.live.thin.answers import Answers
from spotter.live.thin.compact import compact_query
from spotter.live.thin.decoding import Limits, decode
from spotter.live.thin.http import application
from spotter.session import warm_up


def serve_library(
    library: Library, answers: Answers, access: Access, mqtt: str | None, ca: str | None
) -> None:
    stopping = asyncio.Event()
    # Load every kernel, so that the first client does not wait for them.
    warm_up(library)
    decode(compact_query(np.zeros((8, 8), np.uint8)), Limits(1000, 1000))
    run_until_stopped(_serve(answers, access, mqtt, ca, stopping), stopping.set)


async def _serve(
    answers: Answers, access: Access, mqtt: str | None, ca: str | None, stopping: asyncio.Event
) -> None:
    async with AsyncExitStack() as stack:
        stack.callback(answers.close)
        tasks: list[asyncio.Task[object]] = []
        if mqtt is not None:
            from spotter.live.thin.mqtt import MqttQueries

            address = await stack.enter_async_context(broker_address(mqtt))
            tasks.append(asyncio.create_task(MqttQueries(answers, address, ca).run()))
        tasks.append(asyncio.create_task(stopping.wait()))
        stack.push_async_callback(_cancel, tasks)
        await stack.enter_async_context(serve(application(answers), access))
        for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()


async def _cancel(tasks: list[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
