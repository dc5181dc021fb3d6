"""A Keras network as int8 TFLite."""

import io
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from livegate.errors import BundleError
from livegate.vision.network import Floats
from livegate.vision.pixels import INPUT_LEVELS, Pixels
from livegate.vision.runtime import silenced_stderr
from livegate_convert.edgetpu import OPERATION_NAMES

_INTEGER_TYPES = {schema.TensorType.INT8, schema.TensorType.INT32}
# Steps of 1/127. From -1 to 1, each pixel level would lie halfway between two steps, and only 190 would stay distinct.
_INPUT_RANGE = (-128 / 127, 1)


@contextmanager
def _converter(network: Any) -> Iterator[Any]:
    """The converter prints pages of progress from Python and C++ alike; its failures still raise."""
    with (
        tempfile.TemporaryDirectory() as folder,
        silenced_stderr(),
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        one_view = keras.InputSpec(dtype="float32", shape=(1, *network.input_shape[1:]), name="view")
        network.export(folder, input_signature=[one_view], verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        try:
            yield converter
        except Exception as error:  # Its own error type is private, and calibration raises others.
            raise BundleError(f"TensorFlow cannot convert this network to int8: {error}") from error


def _pool_by_convolution(layer: Any) -> Any:
    """XNNPACK has no int8 average pooling, and would cut the graph at each one."""
    if not isinstance(layer, keras.layers.AveragePooling2D):
        return layer
    _, height, width, channels = layer.input.shape
    kernel = np.full((*layer.pool_size, channels, 1), 1 / np.prod(layer.pool_size), np.float32)
    average = partial(keras.ops.depthwise_conv, kernel=kernel, strides=layer.strides, padding=layer.padding)
    # Pooling leaves the padding out of its mean.
    edge_gain = 1 / np.array(average(np.ones((1, height, width, channels), np.float32)))[..., :1]
    return keras.layers.Lambda(lambda x: average(x) * edge_gain, name=layer.name)


def _calibration_inputs(views: Pixels) -> Iterator[list[Floats]]:
    """The converter takes the input's range from the data alone, so two values of the first view set it."""
    for index, view in enumerate(views):
        levels = INPUT_LEVELS[view[None]]
        if index == 0:
            levels.flat[:2] = _INPUT_RANGE
        yield [levels]


def to_full_int8(network: Any, calibration_views: Pixels) -> bytes:
    """Weights, activations, input and output in int8, with the ranges that the views reach."""
    network = keras.models.clone_model(network, clone_function=_pool_by_convolution, recursive=True)
    with _converter(network) as converter:
        converter.representative_dataset = partial(_calibration_inputs, calibration_views)
        # Float operations are allowed here so that `require_full_int8` can name them.
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
        converter.inference_input_type = converter.inference_output_type = tf.int8
        content = converter.convert()
    require_full_int8(content)
    return content


def to_int8_weights(network: Any) -> bytes:
    """Activations stay float between layers: a transformer's outliers do not fit one fixed int8 range."""
    with _converter(network) as converter:
        return converter.convert()


def require_full_int8(content: bytes) -> None:
    model = schema.ModelT.InitFromPackedBuf(content)
    offenders = set()
    for graph in model.subgraphs:
        for operator in graph.operators:
            code = model.operatorCodes[operator.opcodeIndex]
            types = {graph.tensors[index].type for index in (*operator.inputs, *operator.outputs) if index >= 0}
            if code.customCode:
                offenders.add(code.customCode.decode())
            elif not types <= _INTEGER_TYPES:
                offenders.add(OPERATION_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)])
    if offenders:
        raise BundleError(
            f"the network is not full int8: float or Flex operations remain: {', '.join(sorted(offenders))}"
        )
