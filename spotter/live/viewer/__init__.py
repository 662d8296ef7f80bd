"""The web pages and sockets behind `--view`. Importing this package loads neither aiohttp nor numpy."""
