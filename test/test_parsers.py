"""Whatever our parsers are given, they give a result or one clear error."""

import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from memory_nodes.errors import InputError
from memory_nodes.mapping.validation import checked
from memory_nodes.query.english.questions import GRAMMAR
from memory_nodes.query.english.requests import read_request
from memory_nodes.query.english.statements import read_statement
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.folders import text
from memory_nodes.sources.folders.tum import read_poses
from memory_nodes.sources.images.files import decode_file
from memory_nodes.sources.ros.image_messages import decode_depth
from test.query.test_question import NOW, WORDS, read
from test.sources.messages import rvl
from test.store.test_crashes import FRAMES

STAMP = round(NOW.timestamp() * 1e9)
salad = st.lists(st.sampled_from([*sorted(GRAMMAR), *"mug table Anna 3 25:61 0000-00-00 , : ?".split()]), max_size=12)
fields = st.sampled_from("0 1 -1 0.5 nan inf 1e308 1e-999999999 1e999999999 9223372036 x # , ; \0 \r".split(" "))


@given(st.sampled_from(["", "put the ", "tell me when the "]), st.one_of(st.text(max_size=50), salad.map(" ".join)))
@example("put the mug between ", "may 3 " * 70)
def test_any_report_or_request_is_read_or_refused(opening, rest):
    statement = read_statement(opening + rest, STAMP, WORDS)
    assert statement is None or (statement.thing and (statement.time or 0) <= STAMP)
    with suppress(InputError):
        assert not read_request(opening + rest, STAMP, WORDS).query.unused


@pytest.mark.parametrize("date", ["may 3 ", "3 may 2020 "])
def test_dates_that_can_be_cut_up_in_countless_ways_are_left_unused(date):
    assert read(f"what moved between {date * 40}x").unused


@pytest.mark.parametrize("question", ["\ufdfa" * 100, "comes on lead" + " message" * 60 + " messag"])
def test_a_question_that_grows_beyond_the_limit_is_refused(question):
    with pytest.raises(InputError, match="500"):
        read(question)


def from_rvl(stream):
    return decode_depth(SimpleNamespace(format="16UC1; compressedDepth rvl", data=bytes(12) + stream))


@given(arrays(np.uint16, (3, 5)), st.integers(0, 60), st.binary(max_size=8))
def test_rvl_is_exact_and_when_damaged_gives_an_image_of_its_size_or_an_error(pixels, at, damage):
    stream = rvl(pixels)
    assert np.array_equal(from_rvl(stream), pixels)
    stream = stream[:at] + damage + stream[at + 4 :]
    with suppress(FrameError):
        assert from_rvl(stream).shape[::-1] == struct.unpack("<II", stream[:8])


def test_an_absurd_image_is_refused_by_its_header():
    png = bytearray(cv2.imencode(".png", np.zeros((2, 2), np.uint16))[1])
    png[16:24] = struct.pack(">II", 8000, 8000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(FrameError, match="50,000,000 pixels"):
        decode_file(np.frombuffer(png, np.uint8))
    with pytest.raises(FrameError):
        from_rvl(struct.pack("<III", 2**32 - 1, 2**32 - 1, 0))


@given(st.lists(st.lists(fields, min_size=7, max_size=9).map(" ".join), max_size=3).map("\n".join))
@example("1 0 0 0 0 0 0 1")
def test_any_pose_file_is_read_or_refused(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "poses.txt").write_text(content)
    with suppress(InputError):
        assert {(0 <= stamp < 2**63, len(pose)) for stamp, pose in read_poses(path)} == {(True, 7)}


def test_an_absurd_pose_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MOST_LINES", 10)
    for content in ("1 " * 6000, "\n" * 11):
        (path := tmp_path / "poses.txt").write_text(content)
        with pytest.raises(InputError, match="10 lines of 10,000 characters"):
            read_poses(path)
    with path.open("wb") as file:
        file.truncate(text.MOST_BYTES + 1)
    with pytest.raises(InputError, match="250,000,000"):
        read_poses(path)


@pytest.mark.parametrize(("cell", "value"), [((0, 3), 3e7), ((3, 0), 1.0)])
def test_an_absurd_pose_or_lens_is_refused(cell, value):
    pose = np.eye(4)
    pose[cell] = value
    with pytest.raises(InputError, match="20,000 km"):
        checked(replace(FRAMES[0], world_from_camera=pose))
    with pytest.raises(InputError, match="pinhole"):
        checked(replace(FRAMES[0], intrinsics=replace(FRAMES[0].intrinsics, fx=1e30)))
