"""Prints each page that comes into view or leaves it.

Start `spotter demo`, or `spotter watch LIBRARY SOURCE --mqtt embedded`, and then:

    python examples/mqtt_subscriber.py [HOST [PORT]]
"""

import asyncio
import json
import sys
from contextlib import suppress

import aiomqtt


async def follow(host: str = "127.0.0.1", port: str = "1883") -> None:
    async with aiomqtt.Client(host, int(port)) as client:
        await client.subscribe([("spotter/available", 1), ("spotter/+/events", 1)])
        async for message in client.messages:
            if message.topic.matches("spotter/available"):
                print(f"spotter is {message.payload.decode()}", flush=True)
            elif message.topic.matches("spotter/+/events"):
                source, event = message.topic.value.split("/")[1], json.loads(message.payload)
                print(f"{source}: {event['type']} {event['document']}, page {event['page']}", flush=True)


if __name__ == "__main__":
    # The default loop of Windows cannot serve aiomqtt.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner, suppress(KeyboardInterrupt):
        try:
            runner.run(follow(*sys.argv[1:3]))
        except aiomqtt.MqttError as error:
            sys.exit(f"no broker: {error}")
