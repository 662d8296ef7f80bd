"""The cameras plugged into this machine."""

import os
import re
import sys
from dataclasses import dataclass

import av
from av.container import InputContainer
from av.device import enumerate_input_devices

from streams.errors import StreamError
from streams.reopening import Reopening

_DRIVERS = {"darwin": "avfoundation", "win32": "dshow"}
_COMPRESSED = ("mjpeg", "h264", "hevc")
_USUAL_SIZE = (1280, 720)  # Left alone, most cameras give 640x480, too coarse for a whole page.
_USUAL_RATE = 30.0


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
        numbered = re.fullmatch(r"/dev/video(\d+)", device.name)
        cameras.append(Camera(int(numbered[1]) if numbered else place, device.name, device.description))
    return sorted(cameras, key=lambda camera: camera.number)


class CameraSource(Reopening):
    """`label` is a number, a device's path, or `camera:` and part of a name."""

    def __init__(self, label: str, mode: Mode) -> None:
        super().__init__(label)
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
        *wishes, least = self._modes()
        for mode in wishes:
            try:
                return av.open(address, format=driver, container_options=_options(driver, mode))
            except av.FFmpegError:
                continue
        return av.open(address, format=driver, container_options=_options(driver, least))

    def _modes(self) -> list[Mode]:
        """Best first, each with all that the user chose. Many webcams reach their full rate only in MJPEG."""
        size, rate, chosen = self._mode.size or _USUAL_SIZE, self._mode.rate or _USUAL_RATE, self._mode.format
        modes = [
            Mode(size, rate, chosen or "mjpeg"),
            Mode(size, rate, chosen),
            Mode(self._mode.size, rate, chosen),
        ]
        return list(dict.fromkeys([*modes, self._mode]))

    def _hopeless(self, error: Exception) -> bool:
        return True


def _options(driver: str, mode: Mode) -> dict[str, str]:
    options = {}
    if mode.size:
        options["video_size"] = "{}x{}".format(*mode.size)
    if mode.rate:
        options["framerate"] = f"{mode.rate:g}"
    if mode.format and driver == "v4l2":
        options["input_format"] = mode.format
    elif mode.format:
        options["vcodec" if mode.format in _COMPRESSED else "pixel_format"] = mode.format
    return options
