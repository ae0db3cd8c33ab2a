"""Identity networks for tests: dlib's, from a package that holds a copy, and a made-up ONNX one."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest


def dlib_network():
    package = find_spec("face_recognition_models")
    if package is None:
        pytest.skip("needs the package face_recognition_models")
    return Path(package.origin).with_name("models") / "dlib_face_recognition_resnet_model_v1.dat"


def onnx_network(path, seed=0, side=112):
    """Random filters and a random projection. Each color channel has weights of its own."""
    onnx = pytest.importorskip("onnx")
    random, node = np.random.default_rng(seed), onnx.helper.make_node
    filters = random.normal(size=(8, 3, 16, 16))
    weights = {
        "filters": (filters - filters.mean(axis=(1, 2, 3), keepdims=True)) / 1000,
        "projection": random.normal(size=(32, 8 * (side // 16) ** 2)),
        "bias": np.zeros(32),
    }
    graph = onnx.helper.make_graph(
        [
            node("Conv", ["data", "filters"], ["maps"], kernel_shape=[16, 16], strides=[16, 16]),
            node("Tanh", ["maps"], ["bounded"]),
            node("Flatten", ["bounded"], ["flat"]),
            node("Gemm", ["flat", "projection", "bias"], ["embedding"], transB=1),
        ],
        "made-up",
        [onnx.helper.make_tensor_value_info("data", onnx.TensorProto.FLOAT, [1, 3, side, side])],
        [onnx.helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, [1, 32])],
        [onnx.numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items()],
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 11)])
    path.write_bytes(model.SerializeToString())
    return path
