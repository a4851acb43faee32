"""From torch modules to ONNX graphs: export, joining and INT8."""

import io
import logging
import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import onnx
import torch

from ballhawk.core import Array

OPSET = 17


def export(module: torch.nn.Module, example: torch.Tensor, source: str, result: str) -> bytes:
    """Return a module as a graph of any batch size, with one named input and one named output."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=[source],
            output_names=[result],
            dynamic_axes={source: {0: "batch"}, result: {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def chain(first: bytes, second: bytes) -> bytes:
    """Return the graph that feeds one graph's output to another. The outer names stay."""
    before = onnx.load_from_string(first)
    after = onnx.compose.add_prefix(onnx.load_from_string(second), "then/", rename_outputs=False)
    result = after.graph.output[0].name
    for node in after.graph.node:
        node.output[:] = [result if name == f"then/{result}" else name for name in node.output]
    after.ir_version = before.ir_version
    link = (before.graph.output[0].name, after.graph.input[0].name)
    return onnx.compose.merge_models(before, after, [link]).SerializeToString()


def quantise(graph: bytes, patches: Array) -> bytes:
    """Return a backbone with INT8 convolutions, its ranges calibrated on uint8 (N, size, size, 3) patches."""
    import ballhawk.detectors.runtime  # noqa: F401  (turns the runtime's telemetry off before it is imported)

    # isort: split
    from onnxruntime import quantization

    batches = ({"patches": patches[start : start + 8]} for start in range(0, len(patches), 8))
    logging.disable(logging.WARNING)  # the quantiser gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
            source.write_bytes(graph)
            model = onnx.load_from_string(graph)
            first = next((index for index, node in enumerate(model.graph.node) if node.op_type == "Conv"), 0)
            quantization.quantize_static(
                source,
                target,
                SimpleNamespace(get_next=lambda: next(batches, None)),
                per_channel=True,
                reduce_range=True,  # 7-bit weights cannot saturate on the x86 CPUs that lack VNNI
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=[node.name for node in model.graph.node[:first]],
            )
            return target.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
