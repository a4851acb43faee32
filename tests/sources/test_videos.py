import av
import cv2
import numpy as np
import pytest

from ballhawk.core import InputError
from ballhawk.sources import find_sources, read_frames
from ballhawk.sources.recorder import write_video

TEXTURE = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
ORANGE = np.full((47, 63, 3), (20, 120, 240), np.uint8)


def film(path, codec="libx264", count=60, options=None, rotation=0):
    """Write as other programs do, with reordered frames and a key frame in every ten."""
    with av.open(str(path), "w", container_options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as file:
        usual = {} if codec == "mjpeg" else {"g": "10", "sc_threshold": "1000000000"}
        stream = file.add_stream(codec, 25, usual | (options or {}))
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(count):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(TEXTURE, index, 1), "bgr24")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "options", "parts"),
    [
        ("a.mp4", "libx264", {"bf": "3"}, 3),
        ("open.mkv", "libx264", {"x264-params": "open-gop=1:bframes=3:b-adapt=0:scenecut=0"}, 3),
        ("a.avi", "mjpeg", {}, 3),
        ("xvid.avi", "mpeg4", {}, 3),
        ("reordered.avi", "libx264", {"bf": "3"}, 1),
        ("a.ts", "libx264", {}, 1),
        ("a.h264", "libx264", {}, 1),
    ],
)
def test_frames_are_timed_from_zero_and_the_parts_make_the_whole(tmp_path, name, codec, options, parts):
    (video,) = find_sources(film(tmp_path / name, codec, options=options))
    whole = [(capture.time, capture.pixels.tobytes()) for capture in video.read()]
    assert [time for time, _ in whole] == pytest.approx(np.arange(60) / 25)
    assert len(video.split(8, 20)) == parts
    assert [(capture.time, capture.pixels.tobytes()) for part in video.split(8, 20) for capture in part.read()] == whole


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_video_gives_its_frames_and_says_so(tmp_path, name):
    path, errors = film(tmp_path / name), []
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 10 < len(list(read_frames(path, on_error=errors.append))) < 60
    assert f"{name}: is truncated" in str(errors[-1])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_even_one_lost_frame_at_the_end_is_named(tmp_path, name):
    path, errors = film(tmp_path / name, options={"bf": "0"}), []
    with av.open(str(path)) as file:
        last = max(packet.pos for packet in file.demux() if packet.size)
    path.write_bytes(path.read_bytes()[:last])
    assert len(list(read_frames(path, on_error=errors.append))) == 59
    assert f"{name}: is truncated" in str(errors[-1])


def test_frames_that_the_decoder_drops_are_named(tmp_path):
    errors = []
    with av.open(str(film(tmp_path / "a.mkv"))) as source, av.open(str(tmp_path / "b.mkv"), "w") as headless:
        stream = headless.add_stream_from_template(source.streams[0])
        for packet in [packet for packet in source.demux() if packet.size][1:]:
            packet.stream = stream
            headless.mux(packet)
    frames = list(read_frames(tmp_path / "b.mkv", on_error=errors.append))
    assert len(frames) + len(errors) == 59 and "is lost" in str(errors[-1])


@pytest.mark.parametrize("name", ["a #1?.mjpg", "a.mjpeg"])
@pytest.mark.parametrize("fps", [7.5, 30])
def test_a_stream_of_jpegs_is_timed_by_the_given_rate(tmp_path, name, fps):
    (tmp_path / name).write_bytes(cv2.imencode(".jpg", TEXTURE)[1].tobytes() * 4)
    assert [frame.time for frame in read_frames(find_sources(tmp_path, fps=fps))] == [n / fps for n in range(4)]


def test_half_a_jpeg_at_the_end_of_a_stream_is_named(tmp_path):
    jpeg, errors = cv2.imencode(".jpg", TEXTURE)[1].tobytes(), []
    (tmp_path / "a.mjpg").write_bytes(jpeg * 3 + jpeg[: len(jpeg) * 2 // 3])
    assert len(list(read_frames(tmp_path, on_error=errors.append))) == 3 and "frame 3: is truncated" in str(errors[0])


def test_a_phone_video_is_turned_upright(tmp_path):
    plain, turned = (next(read_frames(film(tmp_path / f"{r}.mp4", count=1, rotation=r))).pixels for r in (0, 90))
    assert np.array_equal(turned, np.rot90(plain))


def test_a_playlist_is_not_followed(tmp_path):
    film(tmp_path / "real.mp4", count=2)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(InputError, match="is not a video"):
        next(read_frames(tmp_path / "list.mp4"))


def test_the_pixel_limit_holds_for_video(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 C420\nFRAME\n" + bytes(100))
    with pytest.raises(InputError, match="40 million pixels"):
        next(read_frames(tmp_path / "huge.y4m"))


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".avi", ".webm"])
def test_written_video_keeps_its_colours_and_takes_any_size(tmp_path, suffix):
    path = tmp_path / f"50%d: é{suffix}"
    with write_video(path, fps=10) as write:
        for image in ORANGE, ORANGE.repeat(2, 0).repeat(2, 1), ORANGE:
            write(image)
    frames = list(read_frames(path))
    assert [(frame.time, frame.pixels.shape) for frame in frames] == [(time, (48, 64, 3)) for time in (0, 0.1, 0.2)]
    assert frames[1].pixels[20, 20] == pytest.approx((20, 120, 240), abs=6)


def test_written_video_follows_the_times_except_across_a_jump(tmp_path):
    with write_video(tmp_path / "a.mp4", fps=10) as write:
        for time in 1000, 1000.04, 1000.5, 7, 7.02, 9000:
            write(ORANGE, time)
    assert [frame.time for frame in read_frames(tmp_path / "a.mp4")] == pytest.approx([0, 0.04, 0.5, 0.6, 0.62, 0.72])


@pytest.mark.parametrize("stop", [KeyboardInterrupt, MemoryError])
def test_a_stop_keeps_the_frames_written_but_no_frames_replace_nothing(tmp_path, stop):
    for count in 3, 0:
        with pytest.raises(stop), write_video(tmp_path / "a.mp4") as write:
            for _ in range(count):
                write(ORANGE)
            raise stop
        assert len(list(read_frames(tmp_path / "a.mp4"))) == 3
        assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
def test_a_damaged_video_gives_frames_or_errors_that_name_it(tmp_path, name):
    path, chance, errors = film(tmp_path / name, count=12), np.random.default_rng(0), []
    whole = np.fromfile(path, np.uint8)
    for _ in range(20):
        data = whole.copy()
        data[chance.integers(0, len(data) // 2, 30)] = chance.integers(0, 256, 30)
        data.tofile(path)
        assert all(frame.pixels.shape[2] == 3 for frame in read_frames(path, on_error=errors.append))
    assert errors and all(str(error).startswith(f"{path}: ") for error in errors)


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = film(tmp_path / "a.avi", "mjpeg", count=3)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(list(read_frames([path]))) == 3
