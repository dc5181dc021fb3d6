"""A float network from a bundle's .tflite file, so that training can go on from what was shipped."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from livegate.vision.network import Floats, name_outputs
from livegate.vision.pixels import INPUT_LEVELS, Pixels
from livegate_train.networks.dinov2 import HEAD_WIDTH, Block

_OPERATIONS = schema.BuiltinOperator
_DTYPES = {schema.TensorType.FLOAT32: "<f4", schema.TensorType.INT32: "<i4", schema.TensorType.INT8: "i1"}
# The converter folds gains into kernels. They are taken out again, since Adam's steps suit kernels of about this size.
_KERNEL_RMS = 0.04


class _Dense(NamedTuple):
    """`input_gain` is that of the layer norm before it."""

    kernel: Floats
    bias: Floats
    input_gain: Floats


class _Graph:
    """The operations that a network's logits come from."""

    def __init__(self, content: bytes) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(content)
        graph = self._model.subgraphs[0]
        self._tensors = graph.tensors
        needed = {name_outputs(graph.outputs, lambda index: graph.tensors[index].shape[-1])["logits"]}
        for operator in reversed(graph.operators):
            if operator.outputs[0] in needed:
                needed.update(operator.inputs)
        self._makers = {own.outputs[0]: own for own in graph.operators if own.outputs[0] in needed}

    def operators(self, *codes: int) -> list[Any]:
        """In the order in which they run."""
        return [operator for operator in self._makers.values() if self._code(operator) in codes]

    def constant(self, index: int) -> Floats:
        """Zero for an input that is left out."""
        if index < 0:
            return np.zeros(1, np.float32)
        tensor = self._tensors[index]
        values = self._model.buffers[tensor.buffer].data.view(_DTYPES[tensor.type]).reshape(tensor.shape)
        if tensor.type == schema.TensorType.FLOAT32:
            return values
        scales = tensor.quantization.scale.astype(np.float32)
        axis = min(tensor.quantization.quantizedDimension, values.ndim - 1)
        return values * scales.reshape(-1, *[1] * (values.ndim - 1 - axis))

    def dense(self, operator: Any) -> _Dense:
        """With the shift of a layer norm before it moved into its bias."""
        kernel, bias = self.constant(operator.inputs[1]).T, self.constant(operator.inputs[2])
        gain, shift = np.ones_like(kernel[:, 0]), np.zeros_like(kernel[:, 0])
        for maker in self._norm_before(operator.inputs[0]):
            for vector in (self.constant(index).ravel() for index in maker.inputs if index not in self._makers):
                gain, shift = (gain * vector, shift) if self._code(maker) == _OPERATIONS.MUL else (gain, shift + vector)
        return _Dense(kernel, bias + shift @ kernel, gain)

    def dense_before(self, index: int) -> _Dense:
        """The layer that this tensor was reshaped from."""
        maker = self._makers[index]
        return (
            self.dense(maker)
            if self._code(maker) == _OPERATIONS.FULLY_CONNECTED
            else self.dense_before(maker.inputs[0])
        )

    def _norm_before(self, index: int) -> Iterator[Any]:
        maker = self._makers[index]
        shifts = self._code(maker) == _OPERATIONS.ADD and maker.inputs[1] not in self._makers
        if self._code(maker) in (_OPERATIONS.STRIDED_SLICE, _OPERATIONS.RESHAPE):
            yield from self._norm_before(maker.inputs[0])
        elif shifts or self._code(maker) == _OPERATIONS.MUL:
            yield maker
            for source in filter(self._makers.__contains__, maker.inputs):
                if self._code(self._makers[source]) == _OPERATIONS.MUL:
                    yield from self._norm_before(source)

    def _code(self, operator: Any) -> int:
        code = self._model.operatorCodes[operator.opcodeIndex]
        return max(code.builtinCode, code.deprecatedBuiltinCode)


def _channel_scales(kernel: Floats) -> Floats:
    return np.sqrt(np.square(kernel).reshape(-1, kernel.shape[-1]).mean(0)) / _KERNEL_RMS + 1e-9


def recover_dinov2(network: Any, content: bytes) -> None:
    """Raises ValueError if the file holds another network."""
    graph = _Graph(content)
    dense, products = graph.operators(_OPERATIONS.FULLY_CONNECTED), graph.operators(_OPERATIONS.BATCH_MATMUL)
    blocks = [layer for layer in network.layers if isinstance(layer, Block)]
    if len(products) != 2 * len(blocks):
        raise ValueError(f"it has {len(products) // 2} transformer blocks")
    (patches,), patch_layer = graph.operators(_OPERATIONS.CONV_2D), network.get_layer("patches")
    kernel, bias = (graph.constant(index) for index in patches.inputs[1:])
    patch_layer.projection.set_weights([kernel.transpose(1, 2, 3, 0), bias])
    patch_layer.set_positions(graph.constant(graph.operators(_OPERATIONS.ADD)[0].inputs[1])[0])

    for index, block in enumerate(blocks):
        query, key = map(graph.dense_before, products[2 * index].inputs)
        value = graph.dense_before(products[2 * index + 1].inputs[1])
        merge, widen, narrow = map(graph.dense, dense[6 * index + 3 : 6 * index + 6])
        for norm, after in ((block.norm1, key), (block.norm2, widen)):
            norm.gamma.assign(after.input_gain)
        merge_gain, narrow_gain = _channel_scales(merge.kernel), _channel_scales(narrow.kernel)
        for layer, own, scale in (
            (block.query, query, HEAD_WIDTH**-0.5),
            # The softmax cancels a key's bias, which is large enough to cost bfloat16 its precision.
            (block.key, key._replace(bias=0 * key.bias), 1),
            (block.value, value, 1),
            (block.merge, merge, merge_gain),
            (block.widen, widen, 1),
            (block.narrow, narrow, narrow_gain),
        ):
            layer.set_weights([own.kernel / scale, own.bias / scale])
        block.gain1.assign(merge_gain)
        block.gain2.assign(narrow_gain)

    # Each fine-tuning adds a head of its own to the first.
    heads = [graph.dense(operator) for operator in dense[6 * len(blocks) :]]
    network.get_layer("norm").gamma.assign(heads[0].input_gain)
    network.get_layer("logits").set_weights([sum(head.kernel for head in heads), sum(head.bias for head in heads)])


def recover_convolutions(network: Any, content: bytes, views: Pixels) -> None:
    """For a network with a batch norm after each convolution. The converter folds those away, so each is given the
    statistics of `views`, and a gain and a shift that undo them.
    """
    graph = _Graph(content)
    operators = graph.operators(_OPERATIONS.CONV_2D, _OPERATIONS.DEPTHWISE_CONV_2D)
    norms = [layer for layer in network.layers if isinstance(layer, keras.layers.BatchNormalization)]
    kinds = keras.layers.Conv2D | keras.layers.DepthwiseConv2D
    convolutions = [layer for layer in network.layers if isinstance(layer, kinds)]
    for operator, convolution, norm in zip(operators, convolutions, norms, strict=True):
        kernel, bias = (graph.constant(index) for index in operator.inputs[1:])
        depthwise = isinstance(convolution, keras.layers.DepthwiseConv2D)
        kernel = kernel[0] if depthwise else kernel.transpose(1, 2, 3, 0)
        scales = _channel_scales(kernel)
        convolution.set_weights([(kernel / scales)[..., None] if depthwise else kernel / scales])
        norm.set_weights([scales, bias, 0 * scales, np.full_like(scales, 1 - norm.epsilon)])
    (head,) = map(graph.dense, graph.operators(_OPERATIONS.FULLY_CONNECTED))
    network.get_layer("logits").set_weights([head.kernel, head.bias])

    seen = keras.Model(network.input, [norm.input for norm in norms]).predict_on_batch(INPUT_LEVELS[views])
    for norm, values in zip(norms, seen, strict=True):
        scales, bias, *_ = norm.get_weights()
        mean, variance = (statistic(np.float32(values), (0, 1, 2)) for statistic in (np.mean, np.var))
        norm.set_weights([scales * np.sqrt(variance + norm.epsilon), bias + scales * mean, mean, variance])
