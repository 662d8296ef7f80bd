"""A pretrained ResNet-18, through its third stage, assembled for onnxruntime from the published weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spotter.core.arrays import Singles
from spotter.errors import SpotterError

NAME = "timm/resnet18.a1_in1k"
SIDE = 64
FEATURES = 256 * 2 * 2

_FILE = "model.safetensors"
_MEAN, _DEVIATION = 0.449, 0.226  # Of the grey of ImageNet, which it was trained on.


class Network:
    """Threads may share one."""

    def __init__(self) -> None:
        try:
            import huggingface_hub
            import onnx
            import onnxruntime
            from safetensors.numpy import load_file
        except ImportError as error:
            raise SpotterError(
                f'the method "deep" needs {error.name}: run pip install ".[deep]" in spotter\'s folder'
            ) from None
        try:
            cached = huggingface_hub.try_to_load_from_cache(NAME, _FILE)
            weights = load_file(
                cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(NAME, _FILE)
            )
        except Exception as error:  # The hub's client, its HTTP library and the reader share no base class.
            raise SpotterError(f"cannot get the model {NAME}: {' '.join(str(error).split())}") from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Pages run side by side instead.
        model = _model(onnx, weights).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def features(self, squares: NDArray[np.uint8]) -> Singles:
        """One unit vector for each grey picture of `SIDE` by `SIDE`."""
        if not len(squares):
            return np.empty((0, FEATURES), np.float32)
        pixels = (squares[:, None] / np.float32(255) - _MEAN) / _DEVIATION
        pooled = np.sqrt(self._session.run(None, {"pixels": pixels})[0].reshape(len(squares), FEATURES))
        return np.asarray(pooled / (np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9), np.float32)


def _model(onnx: Any, weights: dict[str, np.ndarray]) -> Any:
    helper = onnx.helper
    weights["conv1.weight"] = weights["conv1.weight"].sum(
        axis=1, keepdims=True
    )  # Grey has three equal colours.
    nodes: list[Any] = []

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [output := f"{kind}{len(nodes)}"], **attributes))
        return output

    def convolve(x: str, layer: str, norm: str, stride: int) -> str:
        pad = weights[f"{layer}.weight"].shape[-1] // 2
        x = node("Conv", x, f"{layer}.weight", strides=[stride] * 2, pads=[pad] * 4)
        return node(
            "BatchNormalization",
            x,
            *(f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")),
        )

    x = node("Relu", convolve("pixels", "conv1", "bn1", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{n}" for stage in (1, 2, 3) for n in (0, 1)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = node("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = convolve(y, f"{block}.conv2", f"{block}.bn2", 1)
        skip = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x
        x = node("Relu", node("Add", y, skip))
    x = node("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
    used = sorted({name for each in nodes for name in each.input} & set(weights))
    graph = helper.make_graph(
        nodes,
        NAME,
        [helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, [None, 1, SIDE, SIDE])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(weights[name], name) for name in used],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
