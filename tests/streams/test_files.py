import threading

import av
import cv2
import numpy as np
import pytest

from streams.clock import Clock
from streams.errors import StreamError
from streams.files import Stills, read_frames
from streams.opening import open_source
from streams.pixels import Display, to_frame
from streams.writer import VideoWriter
from tests.streams.clips import marked, number_of, write

TEN = [marked(number) for number in range(10)]


def gray(path):
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise OSError(f"{path}: no picture")
    return image


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("ten bit.mov", "libx264", "yuv420p10le"),
        ("raw.h264", "libx264", "yuv420p"),
        ("12:30 100%d.ts", "libx264", "yuv420p"),
        ("reordered.avi", "libx264", "yuv420p"),
        ("webcam.avi", "mjpeg", "yuvj422p"),
        ("packed.avi", "rawvideo", "yuyv422"),
        ("bottom up.avi", "rawvideo", "bgr24"),
    ],
)
def test_every_frame_comes_with_its_time(tmp_path, caplog, name, codec, pixels):
    frames = list(read_frames(write(tmp_path / name, TEN, codec=codec, pixels=pixels)))
    assert [(frame.index, number_of(frame)) for frame in frames] == [(i, i) for i in range(10)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 25)
    assert (frames[0].size, frames[0].luma.dtype) == ((96, 64), np.uint8)
    assert frames[0].luma[4, 4] > 230 and frames[0].luma[-4, 4] < 40
    assert not caplog.text


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", [None, "hflip", "vflip"])
def test_display_matrix(tmp_path, degrees, flip):
    def tag(stream):
        stream.set_display_rotation(degrees, **({flip: True} if flip else {}))

    expected = np.rot90(TEN[0], degrees // 90)
    expected = {None: expected, "hflip": expected[:, ::-1], "vflip": expected[::-1]}[flip]
    for frame in read_frames(write(tmp_path / "phone.mp4", TEN[:1] * 2, prepare=tag)):
        assert np.abs(frame.bgr.astype(int) - expected).mean() < 3
        assert np.array_equal(frame.luma > 128, expected[..., 0] > 128)


def test_wide_pixels_are_stretched_as_a_player_does(tmp_path):
    path = write(tmp_path / "a.mp4", TEN, **{"x264-params": "sar=3/2"})
    assert {frame.size for frame in read_frames(path)} == {(144, 64)}


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_variable_rate_from_a_late_start(tmp_path, caplog, suffix):
    times = [5, 5.02, 5.1, 5.13, 5.9, 5.91, 6.5, 6.54, 6.58, 6.62]
    frames = read_frames(write(tmp_path / f"a{suffix}", TEN, times))
    assert [frame.time for frame in frames] == pytest.approx([time - 5 for time in times])
    assert not caplog.text


def test_joined_files_change_size_and_time_goes_on(tmp_path, caplog):
    parts = [write(tmp_path / f"{w}.ts", [marked(0, (w, h))] * 10) for w, h in [(96, 64), (64, 128)]]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_frames(joined))
    assert [frame.size for frame in frames] == [(96, 64)] * 10 + [(64, 128)] * 10
    assert frames[-1].bgr.shape == (128, 64, 3)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert len(caplog.messages) == 1 and "jump back" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_the_clock_never_runs_back(seed):
    rng, clock = np.random.default_rng(seed), Clock("x")
    times = [clock.tick(None if rng.random() < 0.2 else rng.uniform(-9, 9)) for _ in range(200)]
    assert times[0] == 0 and times == sorted(times)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, caplog, suffix, share):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 64, 96, 3), np.uint8))
    path = write(
        tmp_path / f"a{suffix}", noise, muxing={"movflags": "faststart"} if suffix == ".mp4" else None
    )
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    count = len(list(read_frames(path)))
    assert 40 * share - 4 <= count < 40
    assert caplog.messages == [f"{path}: truncated or damaged; {count} frames could be read"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("gone.mp4", None, "No such file"),
        ("empty.mp4", b"", "not a video"),
        ("notes.txt", b"Some words.\n" * 400, "not a video"),
        ("book.pdf", b"%PDF-1.4\n" * 400, "not a video"),
    ],
)
def test_what_is_no_video_is_named(tmp_path, name, content, reason):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    for attempt in (lambda source: source.check(), list):
        with pytest.raises(StreamError, match=f"{name}: {reason}"):
            attempt(open_source(tmp_path / name))


def test_a_folder_sorts_naturally_and_skips_what_it_cannot_read(tmp_path, caplog):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"Frame{number}.PNG"), marked(number))
    for name in ("frame3.png", "._frame1.png", "notes.txt"):
        (tmp_path / name).write_text("no")
    frames = list(read_frames(tmp_path, Stills(gray), rate=10))
    assert [(number_of(frame), frame.time) for frame in frames] == [(1, 0), (2, 0.1), (10, 0.3)]
    assert caplog.messages == [f"{tmp_path / 'frame3.png'}: no picture; frame skipped"]


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(StreamError, match="no readable pictures"):
        open_source(tmp_path, Stills(gray)).check()


def test_a_loop_counts_on_and_closing_ends_its_thread(tmp_path):
    source, frames = open_source(write(tmp_path / "a.mp4", TEN), loop=True), []
    for frame in source:
        frames.append(frame)
        if len(frames) == 25:
            reader = next(each for each in threading.enumerate() if source.label in each.name)
            source.close()
    assert [(frame.index, number_of(frame)) for frame in frames] == [(i, i % 10) for i in range(25)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(25) / 25)
    reader.join(30)
    assert not reader.is_alive()


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".avi"])
def test_the_writer_keeps_times_and_fits_odd_and_changing_sizes(tmp_path, caplog, suffix):
    times = [0, 0.04, 0.4, 0.44]
    with VideoWriter(tmp_path / f"a{suffix}", 25) as writer:
        for time, size in zip(times, [(95, 63), (95, 63), (96, 64), (64, 128)], strict=True):
            writer.write(np.full((size[1], size[0], 3), (200, 90, 30), np.uint8), time)
    frames = list(read_frames(writer.path))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert {frame.size for frame in frames} == {(96, 64)}
    assert frames[3].bgr[32, 48] == pytest.approx([200, 90, 30], abs=6)
    assert frames[3].bgr[32, 8].max() < 20 and not caplog.text


def test_a_recording_plays_before_it_is_closed(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10) as writer:
        for number in range(35):
            writer.write(marked(number))
        with av.open(writer.path) as container:
            assert len(list(container.decode(video=0))) >= 20


@pytest.mark.parametrize(("matrix", "expected"), [(8, (80, 140, 120)), (10, (134, 113, 150))])
def test_unusual_colour_matrices_are_converted(matrix, expected):
    """YCgCo, and BT.2020 with constant luminance."""
    planes = np.full((3, 16, 16), np.reshape((120, 148, 148) if matrix == 8 else (124, 133, 146), (3, 1, 1)))
    picture = av.VideoFrame.from_ndarray(planes.astype(np.uint8), "yuv444p")
    picture.colorspace, picture.color_range = matrix, 2
    assert to_frame(picture, Display(), 0, 0, 30).bgr[8, 8].tolist() == pytest.approx(expected, abs=2)
