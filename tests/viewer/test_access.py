import argparse
import asyncio
import socket
import ssl
import stat
from dataclasses import replace
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web

from spotter.cli.access import access_from
from spotter.cli.flags import add_access_flags
from spotter.errors import SpotterError, UsageError
from spotter.live.server import TOKEN_VARIABLE, connections
from spotter.live.server import access as module
from spotter.live.server.access import Access, serve
from spotter.live.server.addresses import reachable_at

own_certificate = pytest.importorskip("spotter.live.server.certificate", exc_type=ImportError).own_certificate

TOKEN = "open-sesame"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)


def flags(*words, port=0):
    parser = argparse.ArgumentParser()
    add_access_flags(parser, port)
    return access_from(parser.parse_args(words))


def hello():
    async def handle(request):
        return web.Response(text="hello")

    app = web.Application()
    app.router.add_get("/", handle)
    return app


def ask(access, *, method="GET", query="", trust=None, **headers):
    async def run():
        async with serve(hello(), access) as url, aiohttp.ClientSession() as session:
            sent = {name: value.replace("SELF", url.rstrip("/")) for name, value in headers.items()}
            context = ssl.create_default_context(cafile=trust) if trust else True
            async with session.request(method, url + query, headers=sent, ssl=context) as response:
                return response

    return asyncio.run(run())


def test_the_default_is_loopback_in_the_clear():
    access = flags()
    assert (access.host, access.token, access.https) == ("127.0.0.1", None, False)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.168.1.5", "desk.local"])
def test_a_network_always_brings_https_and_a_fresh_token(host):
    first, second = flags("--host", host), flags("--host", host)
    assert first.https and len(first.token) >= 20 and first.token != second.token
    assert first.token not in repr(first)


@pytest.mark.parametrize(
    "words",
    [("--token", "short"), ("--key", "a.pem"), ("--port", "70000"), ("--allow-origin", "example.org")],
)
def test_wrong_flags_are_usage_errors(words):
    with pytest.raises(UsageError):
        flags(*words)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("[::1]:9", 200),
        ("other.test", 403),
        ("127.0.0.1.other.test", 403),
        ("a:b", 403),
    ],
)
def test_host_is_checked(host, status):
    assert ask(flags(), Host=host).status == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [("SELF", 200), ("http://other.test", 403), ("http://127.0.0.1:1", 403), ("null", 403)],
)
def test_origin_is_checked(origin, status):
    response = ask(flags(), Origin=origin)
    assert response.status == status
    assert "Access-Control-Allow-Origin" not in response.headers
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_an_allowed_origin_gets_cors_and_a_preflight_without_the_token():
    access = flags("--allow-origin", "https://AR.test:443/app/", "--token", TOKEN)
    preflight = ask(access, method="OPTIONS", Origin="https://ar.test")
    assert preflight.status == 204 and "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    assert ask(access, Origin="https://ar.test").status == 401
    response = ask(access, Origin="https://ar.test", Authorization=f"Bearer {TOKEN}")
    assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (200, "https://ar.test")
    assert ask(access, Origin="http://ar.test", Authorization=f"Bearer {TOKEN}").status == 403


def test_a_token_comes_by_link_then_by_cookie(monkeypatch, caplog):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    caplog.set_level("INFO")

    async def run():
        jar = aiohttp.CookieJar(unsafe=True)
        async with serve(hello(), flags()) as url, aiohttp.ClientSession(cookie_jar=jar) as session:
            queries = ["", "?token=wröng", f"?token={TOKEN}", ""]
            return [(await session.get(url + query)).status for query in queries]

    assert asyncio.run(run()) == [401, 401, 200, 200]
    assert "serving" in caplog.text and TOKEN not in caplog.text


def test_the_own_certificate_is_kept_private_and_verifies():
    path = own_certificate(["localhost", "127.0.0.1"])
    kept = path.read_bytes()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert ask(replace(flags(), https=True), trust=path).status == 200
    assert ask(flags("--cert", str(path), "--key", str(path)), trust=path).url.scheme == "https"
    assert path.read_bytes() == kept
    assert own_certificate(["localhost", "desk.local"]).read_bytes() != kept


def test_a_file_that_is_no_certificate_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("no")
    with pytest.raises(SpotterError, match=r"notes\.txt: not a PEM"):
        ask(flags("--cert", str(tmp_path / "notes.txt")))


def test_on_a_network_the_link_and_a_qr_code_are_shown(monkeypatch, caplog, capsys):
    monkeypatch.setattr("spotter.cli.access.is_loopback", lambda host: False)
    monkeypatch.setattr(module, "is_loopback", lambda host: False)  # So that loopback stands for a network.
    caplog.set_level("INFO")
    access = flags()
    trust = own_certificate(["localhost", "127.0.0.1", *module.machine_names()])
    assert ask(access, trust=trust).status == 401
    assert ask(access, query=f"?token={access.token}", trust=trust).cookies.popitem()[1]["secure"]
    assert f"/?token={access.token}" in caplog.text and "█" in capsys.readouterr().err


def test_a_taken_port_is_an_error_only_if_it_was_asked_for():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert ask(flags(port=port)).url.port != port
        with pytest.raises(SpotterError, match=f"port {port}: Address already in use$"):
            ask(flags("--port", str(port)))


def test_the_address_for_a_phone_is_the_local_networks(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.5", "eth0": "10.0.0.2"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=one)] for name, one in cards.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
    monkeypatch.setattr("psutil.net_if_stats", lambda: {n: SimpleNamespace(isup=n != "eth0") for n in cards})
    assert reachable_at("0.0.0.0") == ["192.168.1.5", "172.17.0.1", "127.0.0.1"]


def test_silent_connections_are_ended_and_crowd_nobody_out(monkeypatch, caplog):
    for name, value in (("_MOST", 8), ("_IDLE", 1.5), ("_SWEEP", 0.05)):
        monkeypatch.setattr(connections, name, value)

    async def run():
        async with serve(hello(), Access()) as url, aiohttp.ClientSession() as session:
            port = int(url.rstrip("/").rpartition(":")[2])
            silent = [await asyncio.open_connection("127.0.0.1", port) for _ in range(40)]
            silent[-1][1].write(b"GET / HTTP/1.1\r\nHost: loc")
            async with session.get(url) as response:
                assert await response.text() == "hello"
            async with asyncio.timeout(30):
                assert [await reader.read() for reader, _ in silent] == [b""] * 40
            for _, writer in silent:
                writer.close()

    asyncio.run(run())
    assert len([record for record in caplog.records if record.levelname != "INFO"]) == 1
