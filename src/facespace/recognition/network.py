"""An identity network in a file of the user's: dlib's ResNet, or ONNX of the 112x112 kind."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from facespace.arrays import Floats, Pixels, Points, to_uint8
from facespace.errors import FacespaceError
from facespace.formats.images import with_color
from facespace.formats.names import StrPath
from facespace.imaging.resample import warp_affine
from facespace.imaging.similarity import fit_similarity
from facespace.landmarks.detection.face_mesh import KEPT
from facespace.recognition import resnet

Kind: TypeAlias = Literal["dlib", "onnx"]

WHERE_TO_GET = (
    "dlib's is free at https://dlib.net/files/dlib_face_recognition_resnet_model_v1.dat.bz2"
)
_MOST_BYTES = 2**30
_POSITIONS = {point: position for position, point in enumerate(KEPT.tolist())}
# The corners of the eyes and the base of the nose, and their median places in dlib's own crops.
_DLIB_POINTS = [_POSITIONS[point] for point in (33, 133, 362, 263, 2)]
_DLIB_PLACES = np.array([[35.2, 45.3], [58.7, 46.8], [88.9, 47.0], [112.7, 45.2], [73.9, 85.8]])
# The eyes, the tip of the nose and the corners of the mouth, each as the mean of two points, and
# their places in OpenCV's FaceRecognizerSF.
_ONNX_POINTS = [
    [_POSITIONS[point] for point in pair]
    for pair in ((33, 133), (362, 263), (4, 4), (61, 61), (291, 291))
]
ONNX_PLACES = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)


@dataclass(frozen=True, eq=False)
class Network:
    """`checksum` is the SHA-256 of the unpacked file. `run` embeds one RGB crop of its kind."""

    path: str
    checksum: str
    kind: Kind
    run: Callable[[Pixels], Floats]

    @property
    def name(self) -> str:
        return network_name(self.kind, self.path)

    def embed(self, pixels: Pixels, points: Points) -> Floats:
        """A unit vector for the face that has these 92 points of the detector's."""
        crop = _dlib_crop(pixels, points) if self.kind == "dlib" else onnx_crop(pixels, points)
        vector = self.run(with_color(to_uint8(crop), color=True))
        if not np.isfinite(vector).all():
            raise FacespaceError(f"{self.path} gives numbers that are not finite. Use another.")
        return vector / (np.linalg.norm(vector) or 1)


def network_name(kind: Kind, path: str) -> str:
    return "dlib's ResNet" if kind == "dlib" else Path(path).name


def distances(kind: Kind, squares: Floats) -> Floats:
    """Squared distances between embeddings, on dlib's scale: its maker parts people at 0.6."""
    squares = np.maximum(squares, 0)
    # dlib's own embeddings are about 1.4 long. OpenCV parts people at a cosine of 0.363.
    return 1.4 * np.sqrt(squares) if kind == "dlib" else squares * (0.6 / (2 - 2 * 0.363))


def open_network(path: StrPath) -> Network:
    """Read and check a network's file, unless it is the one that was read last."""
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise FacespaceError(f"There is no network file {path}. Check its name; {WHERE_TO_GET}")
    status = file.stat()
    return _read_network(file, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _read_network(file: Path, *_version: int) -> Network:
    content = _unpacked(file)
    checksum = hashlib.sha256(content).hexdigest()
    if resnet.SIGNATURE not in content[:32]:
        return Network(str(file), checksum, "onnx", _OnnxRunner(content, file))
    try:
        layers = resnet.ResNet(content)
    except ValueError as error:
        raise FacespaceError(
            f"{file} is cut short, or is another of dlib's networks. Download it again; "
            f"{WHERE_TO_GET}"
        ) from error
    return Network(str(file), checksum, "dlib", lambda crop: layers(crop[None])[0])


def _unpacked(file: Path) -> bytes:
    import bz2

    try:
        with file.open("rb") as stored:
            packed = stored.peek(3).startswith(b"BZh")
            content = (bz2.BZ2File(stored) if packed else stored).read(_MOST_BYTES + 1)
    except (OSError, EOFError) as error:
        raise FacespaceError(f"{file} cannot be read ({error}). Download it again.") from error
    if len(content) > _MOST_BYTES:
        raise FacespaceError(f"{file} holds more than 1 GB, the limit for a network. Use another.")
    return content


def _dlib_crop(pixels: Pixels, points: Points) -> Pixels:
    return warp_affine(pixels, fit_similarity(points[_DLIB_POINTS], _DLIB_PLACES), (150, 150))


def five_points(points: Points) -> Points:
    """The eyes, the tip of the nose and the corners of the mouth, from the detector's 92 points."""
    return points[_ONNX_POINTS].mean(axis=1)


def onnx_crop(pixels: Pixels, points: Points) -> Pixels:
    """The crop that OpenCV's `alignCrop` makes: bilinear, and black beyond the photo."""
    import cv2

    return cv2.warpAffine(pixels, fit_similarity(five_points(points), ONNX_PLACES), (112, 112))


class _OnnxRunner:
    """Gives the network RGB values from 0 to 255, as OpenCV's `FaceRecognizerSF` does."""

    def __init__(self, content: bytes, file: Path) -> None:
        import cv2

        self._content = np.frombuffer(content, np.uint8)
        # An OpenCV network keeps its input and buffers, so threads cannot share one.
        self._own = threading.local()
        try:
            outputs = self._outputs(np.full((112, 112, 3), 128, np.uint8))
        except cv2.error:
            outputs = []
        if len(outputs) != 1 or outputs[0].squeeze().ndim != 1:
            raise FacespaceError(
                f"{file} is not an identity network that facespace can run. Give dlib's ResNet, or "
                "an ONNX file that turns a 112x112 face into one vector, such as OpenCV's SFace; "
                f"{WHERE_TO_GET}"
            )

    def __call__(self, crop: Pixels) -> Floats:
        return self._outputs(crop)[0].astype(np.float32).ravel()

    def _outputs(self, crop: Pixels) -> list[Floats]:
        import cv2

        if not hasattr(self._own, "net"):
            self._own.net = cv2.dnn.readNetFromONNX(self._content)
        net = self._own.net
        net.setInput(np.ascontiguousarray(crop.transpose(2, 0, 1)[None], np.float32))
        return list(net.forward(net.getUnconnectedOutLayersNames()))
