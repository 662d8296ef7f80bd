"""Queries from phones and small boards: the wire format, the server, and a client that is light to import."""

from spotter.live.thin.client import Client
from spotter.live.thin.compact import compact_query
from spotter.live.thin.wire import QueryError

__all__ = ["Client", "QueryError", "compact_query"]
