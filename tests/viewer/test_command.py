import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from urllib.request import urlopen

import aiohttp
import pytest

from tests.viewer import rig


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and scripts")
def test_watch_opens_a_browser_takes_its_camera_and_stops_cleanly(guide, tmp_path):
    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho noise; echo "$1" > "{tmp_path}/opened"\n')
    script.chmod(0o755)
    command = [sys.executable, "-m", "spotter", "watch", guide.path, "browser", "--port", "0", "--jsonl", "-"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    async def use(url):
        async with aiohttp.ClientSession(url) as session, asyncio.timeout(rig.WAIT):
            camera, viewer = await session.ws_connect("/api/camera"), await session.ws_connect("/api/view")
            await viewer.send_json({})
            await camera.send_bytes(rig.encoded(rig.view(2)))
            while (await viewer.receive()).type != aiohttp.WSMsgType.BINARY:
                pass
            while not (tmp_path / "opened").exists():
                await asyncio.sleep(0.02)
            process.send_signal(signal.SIGTERM)
            return [message.json() async for message in viewer], viewer.close_code

    with subprocess.Popen(command, env=os.environ | {"BROWSER": str(script)}, **options) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\S+", line)))
            statuses, code = asyncio.run(use(url))
            out, errors = process.communicate(timeout=rig.WAIT)
        finally:
            process.kill()
    assert (process.returncode, code, statuses[-1]["sources"][0]["state"]) == (0, 1001, "ended")
    assert (tmp_path / "opened").read_text().strip() == url and "Traceback" not in errors
    (result,) = map(json.loads, out.splitlines())
    assert (result["source"], result["spots"][0]["page"]) == ("browser", 2)


def test_the_link_that_is_printed_with_a_token_opens(guide):
    command = [sys.executable, "-m", "spotter", "watch", guide.path, "browser", "--port", "0"]
    with subprocess.Popen(
        [*command, "--token", "open+sesame="], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\S+", line)))
            with urlopen(url, timeout=rig.WAIT) as response:
                assert b"viewer.js" in response.read()
        finally:
            process.kill()


def test_the_flags_load_nothing_heavy():
    check = "import sys, spotter.cli.flags; print({'aiohttp', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
