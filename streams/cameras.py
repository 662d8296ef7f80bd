"""The cameras plugged into this machine."""

import logging
import os
import re
import sys
from dataclasses import dataclass

import av
from av.container import Flags, InputContainer
from av.device import enumerate_input_devices

from streams.errors import StreamError
from streams.reopening import Reopening
from streams.source import STALL

log = logging.getLogger(__name__)

_DRIVERS = {"darwin": "avfoundation", "win32": "dshow"}
_COMPRESSED = ("mjpeg", "h264", "hevc")
_USUAL_SIZE = (1280, 720)  # Left alone, most cameras give 640x480, too coarse for a whole page.
_USUAL_RATE = 30.0
_OTHER_RATES = (29.97, 25.0, 60.0, 24.0, 20.0, 15.0, 10.0, 7.5, 5.0)
_SCREEN = re.compile(r"Capture screen \d+|screen-capture-recorder", re.IGNORECASE)
_OPENING = 10.0  # Seconds for a camera's first frame.


@dataclass(frozen=True)
class Camera:
    number: int
    device: str
    name: str


@dataclass(frozen=True)
class Mode:
    """What to ask a camera for. None leaves it open."""

    size: tuple[int, int] | None = None
    rate: float | None = None
    format: str | None = None
    """`mjpeg`, `h264`, or a pixel format such as `yuyv422`."""


def _driver() -> str:
    return _DRIVERS.get(sys.platform, "v4l2")


def list_cameras() -> list[Camera]:
    try:
        found = enumerate_input_devices(_driver())
    except (av.FFmpegError, ValueError):  # No driver, so no cameras.
        return []
    cameras = []
    for place, device in enumerate(each for each in found if "video" in (each.media_types or ["video"])):
        if _SCREEN.fullmatch(device.description):
            continue
        numbered = re.fullmatch(r"/dev/video(\d+)", device.name)
        cameras.append(Camera(int(numbered[1]) if numbered else place, device.name, device.description))
    return sorted(cameras, key=lambda camera: camera.number)


class CameraSource(Reopening):
    """`label` is a number, a device's path, or `camera:` and part of a name."""

    _borrowed_packets = True

    def __init__(self, label: str, mode: Mode) -> None:
        super().__init__(label)
        self._opening_seconds, self._stall_seconds = _OPENING + STALL, STALL
        self._mode = mode

    def check(self) -> None:
        self._device()

    def _device(self) -> str:
        """Looked up at each opening, since a camera that was unplugged may come back under another number."""
        if self.label.startswith("/dev/") and os.path.exists(self.label):
            return self.label
        kind, _, name = self.label.partition(":")
        for camera in list_cameras():
            if self.label == str(camera.number) or (
                kind == "camera" and name.casefold() in camera.name.casefold()
            ):
                return camera.device
        if self.label.isdecimal() and os.path.exists(device := f"/dev/video{self.label}"):
            return device  # Not listed, most likely for want of permission, which opening it will say.
        raise StreamError(f"{self.label}: no such camera")

    def _open(self) -> InputContainer:
        driver, device = _driver(), self._device()
        address = {"dshow": f"video={device}", "avfoundation": f"{device}:none"}.get(driver, device)
        *wishes, least = self._modes(driver)
        for mode in wishes:
            try:
                return self._open_in(mode, address, driver)
            except av.ExitError:  # It has opened and sends nothing, which another mode would not mend.
                raise
            except av.FFmpegError:
                continue
        return self._open_in(least, address, driver)

    def _open_in(self, mode: Mode, address: str, driver: str) -> InputContainer:
        options = _options(driver, mode)
        container = av.open(address, format=driver, container_options=options, timeout=(_OPENING, None))
        codecs = [stream.cctx.name for stream in container.streams.video]
        if self._mode.format in _COMPRESSED and self._mode.format not in codecs and not self._count:
            log.info("%s: this system chooses the compression, and not %s", self.label, self._mode.format)
        return container

    def _modes(self, driver: str) -> list[Mode]:
        """Best first, each with all that the user chose. Many webcams reach their full rate only in MJPEG."""
        size, rate, chosen = self._mode.size or _USUAL_SIZE, self._mode.rate or _USUAL_RATE, self._mode.format
        if driver == "v4l2":
            best, rates = [Mode(size, rate, chosen or "mjpeg")], [rate]
        else:
            # The others take the first format that has the size and the rate, and no rate that is only near.
            best, rates = [], [rate] if self._mode.rate else [rate, *_OTHER_RATES]
        modes = [Mode(each, rate, chosen) for each in (size, self._mode.size) for rate in rates]
        return list(dict.fromkeys([*best, *modes, self._mode]))

    def _hopeless(self, error: Exception) -> bool:
        return True


def _options(driver: str, mode: Mode) -> dict[str, str]:
    # A read that blocks cannot be ended, and would keep a stalled camera from being opened again.
    options = {"fflags": f"+{Flags.non_block.value}"}
    if mode.size:
        options["video_size"] = "{}x{}".format(*mode.size)
    if mode.rate:
        options["framerate"] = f"{mode.rate:g}"
    if mode.format and driver == "v4l2":
        options["input_format"] = mode.format
    elif mode.format and mode.format not in _COMPRESSED:
        options["pixel_format"] = mode.format
    return options
