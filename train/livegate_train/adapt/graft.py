"""Adding a head's correction to a finished .tflite network, whose own layers stay as they are."""

from typing import Any

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from livegate.errors import BundleError
from livegate.vision.network import Floats, name_outputs


def graft(content: bytes, weights: Floats, bias: float) -> bytes:
    """The network with `features @ weights + bias` added to its live logit."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    outputs = name_outputs(map(int, graph.outputs), lambda index: graph.tensors[index].shape[-1])
    logits, features = outputs["logits"], outputs["features"]
    if {graph.tensors[index].type for index in (logits, features)} != {schema.TensorType.FLOAT32}:
        raise BundleError("only a confirming network with float outputs can be adapted")
    class_count = int(graph.tensors[logits].shape[-1])

    def tensor(shape: tuple[int, ...], values: Floats | None = None) -> int:
        model.buffers.append(schema.BufferT(None if values is None else values.astype("<f4").ravel().view(np.uint8)))
        name = f"adapted/{len(graph.tensors)}"
        graph.tensors.append(schema.TensorT(list(shape), schema.TensorType.FLOAT32, len(model.buffers) - 1, name))
        return len(graph.tensors) - 1

    def operate(code: int, inputs: list[int], options_type: int, options: Any) -> int:
        model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))
        output = tensor((1, class_count))
        graph.operators.append(schema.OperatorT(len(model.operatorCodes) - 1, inputs, [output], options_type, options))
        return output

    live_only = np.eye(class_count)[0]
    layer = [tensor(values.shape, values) for values in (np.outer(live_only, weights), live_only * bias)]
    codes, kinds = schema.BuiltinOperator, schema.BuiltinOptions
    correction = operate(
        codes.FULLY_CONNECTED, [features, *layer], kinds.FullyConnectedOptions, schema.FullyConnectedOptionsT()
    )
    corrected = operate(codes.ADD, [logits, correction], kinds.AddOptions, schema.AddOptionsT())
    graph.outputs = [corrected if index == logits else index for index in graph.outputs]
    for output in (output for signature in model.signatureDefs or () for output in signature.outputs):
        output.tensorIndex = corrected if output.tensorIndex == logits else output.tensorIndex
    builder = flatbuffers.Builder(2 * len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
