import json
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

import ballhawk
from ballhawk.detectors.runtime import open_session
from ballhawk.export import colors
from ballhawk.export.pipeline import export_graph
from ballhawk.net import objects
from ballhawk.net.builder import Graph, Port
from ballhawk.net.graphs import model_graphs
from ballhawk.sources.encodings import ENCODINGS, frame_shape, from_bgr, to_bgr
from ballhawk.synthetic import match_clip, random_scene


def in_onnxruntime(graph):
    session = open_session(graph)
    return lambda frame: session.run(["balls"], {"frame": frame[None]})[0]


def in_openvino(graph):
    sys.modules["openvino_telemetry"] = None
    import openvino

    core = openvino.Core()
    compiled = core.compile_model(core.read_model(graph), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda frame: compiled(frame[None])[0]


def in_opencv(graph):
    if int(cv2.__version__[0]) < 5:
        pytest.skip("OpenCV's importer takes the graph from version 5")
    net = cv2.dnn.readNetFromONNX(np.frombuffer(graph, np.uint8))
    return lambda frame: (net.setInput(frame[None]), np.reshape(net.forward(), (-1, 4)))[1]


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


def test_the_graph_runs_in_opencv(frames):
    detector = ballhawk.load()
    run, with_balls = in_opencv(export_graph(detector.model)), [frame for frame in frames if detector.detect(frame)]
    assert len(with_balls) > 4
    for frame in with_balls:
        np.testing.assert_allclose(run(frame), detector.detect(frame), atol=0.01)


def test_the_graphs_for_gpus_give_the_same_numbers(frames):
    graphs = ballhawk.load().model.graphs
    for name, pixels in (("spotter", frames[1][None, :240, :320]), ("verifier", np.stack(frames)[:, :48, :48])):
        integer, real = (open_session(graphs[key]).run(None, {"pixels": pixels})[0] for key in (name, f"{name}-float"))
        np.testing.assert_allclose(real, integer, atol=1e-4)


def test_stored_weights_are_those_of_the_stored_graphs():
    model = ballhawk.load().model
    for name, graph in model_graphs(model).items():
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
        ("--encoding", "mono16", "not supported"),
        ("-m", "orange", "only net models"),
    ],
)
def test_command_refuses(cli, tmp_path, option, value, cause):
    result = cli("export", "-o", tmp_path / "net.onnx", option, value)
    assert result.code == 1 and cause in result.err and not any(tmp_path.iterdir())


def test_command_replaces_no_other_kind_of_file(cli, tmp_path):
    (tmp_path / "frame.jpg").write_bytes(b"mine")
    result = cli("export", "-o", tmp_path / "frame.jpg")
    assert result.code == 1 and "--overwrite" in result.err and (tmp_path / "frame.jpg").read_bytes() == b"mine"


def test_command_refuses_a_model_without_its_weights(cli, tmp_path):
    replace(ballhawk.load().model, arrays={}).save(tmp_path / "bare")
    result = cli("export", "-m", tmp_path / "bare", "-o", tmp_path / "net.onnx")
    assert result.code == 1 and "bare: is a damaged model" in result.err


@pytest.mark.parametrize("integer", [True, False])
@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_every_encoding_gives_opencvs_colours(encoding, integer):
    size = 388, 250
    frame = np.random.default_rng(0).integers(0, 256, frame_shape(encoding, size), np.uint8)
    graph = Graph(integer=integer)
    bgr = graph.output_levels(colors.to_bgr(graph, graph.input_levels("frame"), encoding, size))
    file = graph.serialise(
        {"frame": Port(np.uint8, [1, *frame.shape])}, {"bgr": (bgr, Port(np.uint8, [1, *size[::-1], 3]))}
    )
    difference = np.abs(
        open_session(file).run(None, {"frame": frame[None]})[0][0] - to_bgr(frame, encoding).astype(int)
    )
    assert difference.max() <= (encoding in ("yuyv", "uyvy", "nv12", "nv21", "nv24"))
    assert difference.mean() < 2e-5 or encoding == "nv24"


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "bayer_grbg8"])
def test_an_export_runs_as_a_model(cli, tmp_path, encoding):
    assert cli("export", "-o", tmp_path / "net.onnx", "--encoding", encoding, "--all").code == 0
    frame = from_bgr(next(match_clip(1)).image, encoding)
    theirs, ours = (ballhawk.load(model).perceive(frame, encoding) for model in (tmp_path / "net.onnx", None))
    assert ours.balls and np.allclose(theirs.balls, ours.balls, atol=0.05)
    assert [thing.kind for thing in theirs.objects] == [thing.kind for thing in ours.objects]


@pytest.mark.parametrize(("size", "integer", "threshold"), [((640, 480), True, None), ((544, 448), False, 0.2)])
def test_the_whole_field_is_the_librarys(frames, size, integer, threshold):
    detector, count = ballhawk.load(threshold=threshold), 0
    session = open_session(export_graph(detector.model, size, threshold=threshold, integer=integer, everything=True))
    kinds = json.loads(session.get_modelmeta().custom_metadata_map["kinds"])
    for frame in (cv2.resize(frame, size) for frame in frames):
        balls, things, arms, field, lines = session.run(None, {"frame": frame[None]})
        seen = detector.perceive(frame)
        np.testing.assert_allclose(balls, np.reshape(seen.balls, (-1, 4)), atol=0.01)
        assert np.array_equal(field, seen.field) and np.array_equal(lines, seen.lines)
        assert np.all(np.diff(things[:, 7]) <= 0)
        for theirs, ours in zip(objects.things_of(np.hstack([things, arms]), kinds), seen.objects, strict=True):
            assert theirs.kind == ours.kind
            assert (*theirs[1:3], *theirs.box, *theirs.arms) == pytest.approx(
                (*ours[1:3], *ours.box, *ours.arms), abs=0.01
            )
        count += len(things)
    assert count > 15


def test_the_graph_finds_a_crowd_of_balls(crowd):
    frame, places = crowd
    found = in_onnxruntime(export_graph(ballhawk.load().model))(frame)
    assert len(found) == len(places) >= 64


TENSORRT_OPERATORS = """
Add And Cast Clip Concat Conv Div Equal Exp Floor Gather GatherND Gemm GreaterOrEqual Less MatMul Max Min Mod Mul
NonMaxSuppression NonZero Or Range ReduceL2 ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape Round Shape Sigmoid
Slice Split Squeeze Sub TopK Transpose Trilu Unsqueeze Where
"""
"""Those that we use, of the ones that docs/operators.md of onnx-tensorrt lists as supported by TensorRT 10.15."""


def test_float_graphs_hold_nothing_that_tensorrt_refuses():
    model = ballhawk.load().model
    files = [graph for name, graph in model.graphs.items() if name.endswith("-float")]
    files += [
        export_graph(model, encoding=e, integer=False, everything=True) for e in ("bgr8", "yuyv", "nv12", "bayer_rggb8")
    ]
    for file in files:
        graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(file), strict_mode=True).graph
        assert {node.op_type for node in graph.node} <= set(TENSORRT_OPERATORS.split())
        ends = {port.name for port in (*graph.input, *graph.output)}
        inner = {value.type.tensor_type.elem_type for value in graph.value_info if value.name not in ends}
        assert onnx.TensorProto.FLOAT in inner and not inner & {onnx.TensorProto.UINT8, onnx.TensorProto.INT8}
        assert [node.op_type for node in graph.node if graph.input[0].name in node.input] == ["Cast"]


def test_a_model_of_format_1_exports_its_balls_and_refuses_the_rest(cli, frames, tmp_path):
    old = Path(__file__).parents[1] / "fixtures/models/v1/net.ballhawk"
    assert cli("export", "-m", old, "-o", tmp_path / "old.onnx", "--threshold", 0).code == 0
    run, detector = in_onnxruntime((tmp_path / "old.onnx").read_bytes()), ballhawk.load(old, threshold=0)
    assert any(map(detector.detect, frames))
    for frame in frames:
        np.testing.assert_allclose(run(frame), np.reshape(detector.detect(frame), (-1, 4)), atol=0.01)
    refusal = cli("export", "-m", old, "-o", tmp_path / "old.onnx", "--all")
    assert refusal.code == 1 and "only balls" in refusal.err
