import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk.color import Color, read_colors, threshold_table, write_colors
from ballhawk.color.cmvision import MAX_BYTES
from ballhawk.core import InputError

CLEAN = """[Colors]
(255,128,  0) 0.7000 2 Balle orangée
(  0,255,  0) 0.0000 Field

[Thresholds]
( 80:235, 40:100,150:269)
( 30:190, 60:120, 60:120)
"""
COLORS = [
    Color("Balle orangée", ((80, 235), (40, 100), (150, 255)), (255, 128, 0), 0.7, 2),
    Color("Field", ((30, 190), (60, 120), (60, 120)), (0, 255, 0)),
]

byte = st.integers(0, 255)
interval = st.tuples(byte, byte).map(sorted).map(tuple)
color = st.builds(
    Color,
    st.from_regex(r"[A-Za-zé][\w()]{0,9}", fullmatch=True),
    st.tuples(interval, interval, interval),
    st.tuples(byte, byte, byte),
    st.integers(0, 100).map(lambda percent: percent / 100),
    st.none() | st.integers(0, 99),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("cmvision") / "my colors.txt"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("[Colors]", "[COLORS]").replace("[Thresholds]", "[thresholds]"),
        "Hall 3, evening\n\n" + CLEAN.replace("\n", " \t\n\n# tuned\n"),
        CLEAN + "(0:0,0:0,0:0)\n" * 30,
        CLEAN.rstrip(),
    ],
    ids=["clean", "bom", "crlf", "cr", "case", "title and comments", "padding", "no last newline"],
)
def test_files_as_people_save_them(path, text):
    path.write_bytes(text.encode())
    assert read_colors(path) == COLORS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.7000", "0,7", "line 2: expected"),
        ("0.7000", "7", "line 2: the merge density"),
        ("0.7000 2 Balle orangée", "0.7000", "line 2: expected"),
        ("80:235", "235:80", "line 6: a low bound"),
        ("80:235", "-8:235", "line 6: expected"),
        (", 60:120)", "", "line 7: expected"),
        ("( 30:190, 60:120, 60:120)", "", "line 3: this colour has no line"),
        ("(  0,255,  0) 0.0000 Field", "", "line 7: these thresholds have no line"),
        ("Field\n", "Field\n" + "(0,0,0) 0 Extra\n" * 31, "line 34: a file holds at most 32"),
        (CLEAN, "", "line 1: expected a CMVision"),
        (CLEAN, CLEAN + " " * MAX_BYTES, "past the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_malformed_file_is_refused_with_its_line(path, old, new, message):
    path.write_bytes(CLEAN.replace(old, new).encode())
    with pytest.raises(InputError, match=f"my colors.txt: .*{message}"):
        read_colors(path)


@given(st.lists(color, min_size=1, max_size=32))
def test_round_trip(path, colors):
    write_colors(path, colors)
    assert read_colors(path) == colors


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.binary(max_size=9) | st.sampled_from([b"9" * 5000, b"\n"]))
def test_damage_gives_colours_or_a_line_number(path, start, length, junk):
    path.write_bytes(CLEAN.encode()[:start] + junk + CLEAN.encode()[start + length :])
    try:
        colors = read_colors(path)
    except InputError as error:
        assert ": line " in str(error)
    else:
        assert len(threshold_table(colors).names) == len(colors)


@given(st.lists(color, min_size=1, max_size=32))
def test_table_is_exactly_the_inclusive_boxes(colors):
    bounds = np.array([color.bounds for color in colors])
    corners = bounds.transpose(0, 2, 1).reshape(-1, 3)
    yuv = np.r_[corners, corners - 1, corners + 1, np.random.default_rng(0).integers(256, size=(500, 3))].clip(0, 255)
    inside = ((yuv[:, None] >= bounds[..., 0]) & (yuv[:, None] <= bounds[..., 1])).all(2)
    np.testing.assert_array_equal(threshold_table(colors).classify(yuv), inside @ 2 ** np.arange(len(colors)))


@pytest.mark.parametrize(("name", "count"), [("player", 6), ("karpkana", 5), ("ros", 6)])
def test_teams_files(shared, path, name, count):
    colors = read_colors(shared / f"formats/cmvision/{name}.txt")
    write_colors(path, colors)
    assert len(colors) == count and read_colors(path) == colors
