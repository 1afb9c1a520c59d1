"""An ONNX model from raw columns to outputs in the target's own units, in float32."""

import ast
import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from backprop_playground.core.data.features import FEATURES
from backprop_playground.core.data.preparation import Preparation
from backprop_playground.core.errors import InputError
from backprop_playground.core.export.description import activation_in, describe
from backprop_playground.core.runs.moment import Moment

OPSET, IR_VERSION = 17, 8  # old enough for every current runtime
LARGEST = float(np.finfo(np.float32).max)
OPERATORS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div"}


class Graph:
    """Nodes and constants in the order they are added. Every value is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, tuple[str, ...], str, dict[str, Any]]] = []
        self.constants: dict[str, np.ndarray[Any, Any]] = {}

    def constant(self, values: ArrayLike, name: str = "", dtype: type = np.float32) -> str:
        name = name or f"constant_{len(self.constants)}"
        with np.errstate(over="ignore"):
            self.constants[name] = np.asarray(values, dtype)
        if not np.isfinite(self.constants[name]).all():
            raise InputError(
                "format",
                f"{name} is too large for ONNX's float32; export an earlier step, or numpy",
            )
        return name

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append((operator, inputs, name, attributes))
        return name

    def columns(self, matrix: str, positions: ArrayLike) -> str:
        return self.add("Gather", matrix, self.constant(positions, dtype=np.int64), axis=1)

    def formula(self, node: ast.expr, a: str) -> str:
        """An activation's ONNX form, such as `a * Sigmoid(a)`."""
        match node:
            case ast.BinOp(left, operator, right):
                operands = self.formula(left, a), self.formula(right, a)
                return self.add(OPERATORS[type(operator)], *operands)
            case ast.Call(ast.Name(operator_name), arguments, keywords):
                attributes = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                inputs = [self.formula(argument, a) for argument in arguments]
                return self.add(operator_name, *inputs, **attributes)
            case ast.Name():
                return a
        return self.constant(ast.literal_eval(node))


def onnx_model(moment: Moment) -> bytes:
    spec, network, preparation = moment.spec, moment.network, moment.data.preparation
    graph = Graph()
    h = _prepare(graph, preparation)
    for k, name in enumerate([*(layer.activation for layer in spec.hidden), spec.output], 1):
        W, b = graph.constant(network.W[k], f"W{k}"), graph.constant(network.b[k][0], f"b{k}")
        a = graph.add("Gemm", h, W, b, transB=1, name=f"a{k}")
        if name == "softmax":
            h = graph.add("Softmax", a, axis=1)
        else:
            h = graph.formula(ast.parse(activation_in("onnx", name), mode="eval").body, a)
    scaling = preparation.target_scaling
    h = graph.add("Mul", h, graph.constant(scaling.scale, "output_scale"))
    graph.add("Add", h, graph.constant(scaling.center, "output_center"), name="outputs")
    return _serialize(graph, moment)


def _prepare(graph: Graph, preparation: Preparation) -> str:
    encoding, scaling = preparation.encoding, preparation.input_scaling
    fills = graph.constant(encoding.fills, "fills")
    x = graph.add("Where", graph.add("IsNaN", "inputs"), fills, "inputs")
    bounds = np.array([source.bounds for source in encoding.sources])
    if np.isfinite(bounds).any():
        low, high = map(graph.constant, bounds.clip(-LARGEST, LARGEST).T)
        far = graph.add("Or", graph.add("Less", x, low), graph.add("Greater", x, high))
        x = graph.add("Where", far, fills, x)
    if encoding.features:
        features = []
        for feature in (FEATURES[name] for name in encoding.features):
            product = graph.add("ReduceProd", graph.columns(x, feature.factors), axes=[1])
            features.append(graph.add("Sin", product) if feature.sine else product)
        x = graph.add("Concat", *features, axis=1)
    elif (is_level := encoding.level_of_input >= 0).any():
        x = graph.columns(x, np.repeat(np.arange(len(encoding.sources)), encoding.widths))
        equal = graph.add("Equal", x, graph.constant(encoding.level_of_input, "levels"))
        one_hot = graph.add("CastLike", equal, x)
        x = graph.add("Where", graph.constant(is_level, "is_level", bool), one_hot, x)
    x = graph.add("Sub", x, graph.constant(scaling.center, "input_center"))
    return graph.add("Div", x, graph.constant(scaling.scale, "input_scale"), name="prepared")


def _serialize(graph: Graph, moment: Moment) -> bytes:
    from onnx import TensorProto, helper, numpy_helper  # slow to import

    def matrix(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])

    nodes = [
        helper.make_node(operator, inputs, [name], **attributes)
        for operator, inputs, name, attributes in graph.nodes
    ]
    model = helper.make_model(
        helper.make_graph(
            nodes,
            "network",
            [matrix("inputs", len(moment.data.sources))],
            [matrix("outputs", moment.network.sizes[-1])],
            [numpy_helper.from_array(values, name) for name, values in graph.constants.items()],
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="Backprop Playground",
        doc_string="Takes the raw columns listed in the metadata under preparation. "
        "A category is its position among its column's levels; NaN is a missing value.",
    )
    helper.set_model_props(model, {"preparation": json.dumps(describe(moment.data))})
    return bytes(model.SerializeToString())
