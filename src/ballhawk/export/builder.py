"""A short way to write ONNX graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8

Shape = Sequence[int | str]


class Graph:
    """Collects nodes. `graph("Add", x, 1.0)` adds one and returns its output's name.

    Inputs that are not names become constants; Python floats are float32, and Python ints int64.
    """

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def several(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs."""
        outputs = [f"{operator}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(operator, list(map(self._name, inputs)), outputs, **attributes))
        return outputs

    def floats(self, value: Any) -> str:
        return self("Cast", value, to=TensorProto.FLOAT)

    def bytes(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.UINT8)

    def to_byte_range(self, value: str) -> str:
        """Round floats to whole numbers from 0 to 255."""
        return self("Round", self("Clip", value, 0.0, 255.0))

    def indices(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.INT64)

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype("f4") if array.dtype == float else array, name))
        return name

    def serialise(self, source: tuple[str, Shape], result: str, output: tuple[str, Shape], notes: str = "") -> Any:
        """Return the bytes of a model with one uint8 input, and `result` as its one float output."""
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [result], [output[0]])],
            "ballhawk",
            [helper.make_tensor_value_info(source[0], TensorProto.UINT8, source[1])],
            [helper.make_tensor_value_info(output[0], TensorProto.FLOAT, output[1])],
            self._constants,
        )
        versions = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(
            graph, opset_imports=versions, ir_version=_IR_VERSION, producer_name="ballhawk", doc_string=notes
        )
        return model.SerializeToString()
