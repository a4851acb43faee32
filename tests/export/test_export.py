import sys
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest

import ballhawk
from ballhawk.detectors.runtime import open_session
from ballhawk.export.networks import network_graphs
from ballhawk.export.pipeline import export_graph
from ballhawk.synthetic import random_scene


def in_onnxruntime(graph):
    session = open_session(graph)
    return lambda frame: session.run(["balls"], {"frame": frame[None]})[0]


def in_openvino(graph):
    sys.modules["openvino_telemetry"] = None
    import openvino

    core = openvino.Core()
    compiled = core.compile_model(core.read_model(graph), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda frame: compiled(frame[None])[0]


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(3)
    images = [random_scene(rng, balls=index % 4).image for index in range(12)]
    return [*images, images[1] // 4, np.zeros_like(images[0])]


@pytest.mark.parametrize("runtime", [in_onnxruntime, in_openvino])
@pytest.mark.parametrize(
    ("size", "encoding", "integer", "threshold"),
    [
        ((640, 480), "bgr8", True, None),
        ((640, 480), "bgr8", False, 0),
        ((640, 480), "yuyv", True, None),
        ((320, 240), "bgr8", True, 0),
        ((1280, 720), "yuyv", False, None),
    ],
)
def test_graph_gives_the_librarys_balls(frames, runtime, size, encoding, integer, threshold):
    detector = ballhawk.load(threshold=threshold)
    graph = export_graph(detector.model, size, encoding=encoding, threshold=threshold, integer=integer)
    run, count = runtime(graph), 0
    for frame in frames:
        frame = cv2.resize(frame, (size[0], size[0] * 3 // 4))[: size[1]]
        frame = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_YUY2) if encoding == "yuyv" else frame
        expected = np.array(detector.detect(frame, encoding)).reshape(-1, 4)
        np.testing.assert_allclose(run(frame), expected, atol=0.01)
        count += len(expected)
    assert count >= 8


def test_the_graphs_for_gpus_give_the_same_numbers(frames):
    graphs = ballhawk.load().model.graphs
    for name, pixels in (("spotter", frames[1][None, :240, :320]), ("verifier", np.stack(frames)[:, :64, :64])):
        integer, real = (open_session(graphs[key]).run(None, {"pixels": pixels})[0] for key in (name, f"{name}-float"))
        np.testing.assert_allclose(real, integer, atol=1e-4)


def test_stored_weights_are_those_of_the_stored_graphs():
    model = ballhawk.load().model
    for name, graph in network_graphs(model.arrays).items():
        assert onnx.load_from_string(graph).graph == onnx.load_from_string(model.graphs[name]).graph


def test_command_writes_a_standard_graph(cli, tmp_path):
    assert cli("export", "-o", tmp_path / "net.onnx").code == 0
    model = onnx.load(tmp_path / "net.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert [side.dim_value for side in model.graph.input[0].type.tensor_type.shape.dim] == [1, 480, 640, 3]


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--size", "vga", "640x480"),
        ("--size", "8x8", "32 or more"),
        ("--size", "90000x90000", "limit"),
        ("--encoding", "nv12", "bgr8 or yuyv"),
        ("-m", "orange", "only net models"),
    ],
)
def test_command_refuses(cli, tmp_path, option, value, cause):
    result = cli("export", "-o", tmp_path / "net.onnx", option, value)
    assert result.code == 1 and cause in result.err and not any(tmp_path.iterdir())


def test_command_replaces_no_other_kind_of_file(cli, tmp_path):
    (tmp_path / "frame.jpg").write_bytes(b"mine")
    result = cli("export", "-o", tmp_path / "frame.jpg")
    assert result.code == 1 and "not an .onnx" in result.err and (tmp_path / "frame.jpg").read_bytes() == b"mine"


def test_command_refuses_a_model_without_its_weights(cli, tmp_path):
    replace(ballhawk.load().model, arrays={}).save(tmp_path / "bare")
    result = cli("export", "-m", tmp_path / "bare", "-o", tmp_path / "net.onnx")
    assert result.code == 1 and "bare: is a damaged model" in result.err
