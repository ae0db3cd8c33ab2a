"""A subspace of prepared pixels: eigenfaces, Fisherfaces or a random projection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.labels import label_text
from facespace.faces.preparation import Preparation
from facespace.formats.container import Stored
from facespace.linear.discriminant import fisher
from facespace.linear.pca import pca
from facespace.linear.random_projection import gaussian
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace
from facespace.models.inputs import (
    Faces,
    image_preparation,
    later_rows,
    loaded,
    training_faces,
)
from facespace.phrases import counted

DEFAULT_COMPONENTS = 200
_AXES = {"eigen": "eigenface", "fisher": "Fisherface", "random": "random direction"}


@dataclass(frozen=True, eq=False)
class FaceModel:
    """A preparation and a subspace. A model of flat rows has no preparation."""

    preparation: Preparation | None
    subspace: Subspace
    method: str

    @property
    def mean(self) -> Floats:
        """The mean face as (pixels,)."""
        return self.subspace.mean

    @property
    def basis(self) -> Floats:
        """One axis per row: (components, pixels)."""
        return self.subspace.basis

    @property
    def variances(self) -> Floats:
        """The variance of the training faces' scores on each axis."""
        return self.subspace.variances

    @property
    def components(self) -> int:
        return self.subspace.components

    @property
    def image_shape(self) -> tuple[int, ...]:
        return self.mean.shape if self.preparation is None else self.preparation.shape

    def project(self, faces: Faces) -> Floats:
        """The scores (n, components) of a set, a path or an array; (components,) of one image."""
        rows, single = later_rows(faces, self.preparation, len(self.mean))
        scores = self.subspace.project(rows)
        return scores[0] if single else scores

    def reconstruct(self, scores: Array) -> Floats:
        """The faces that have these scores on the first axes, as floats that are not clipped."""
        scores = np.asarray(scores)
        return self.subspace.reconstruct(scores).reshape(*scores.shape[:-1], *self.image_shape)

    def sample(self, count: int, seed: int = 0) -> Floats:
        """Random scores, normal with the variance of each axis."""
        return normal_scores(self.variances, count, seed)

    def truncated(self, components: int) -> "FaceModel":
        """The model with its first axes alone."""
        return replace(self, subspace=self.subspace.truncated(components))

    def __repr__(self) -> str:
        held = ""
        if self.method == "eigen" and self.subspace.total_variance:
            share = self.variances.sum() / self.subspace.total_variance
            held = f" holding {share:.1%} of the variance"
        frame = self.preparation or f"{len(self.mean)} values"
        return f"FaceModel({counted(self.components, _AXES[self.method])}{held}, {frame})"

    def _repr_html_(self) -> str | None:
        from facespace.imaging.montage import montage, shrink, stretch
        from facespace.notebook import html_image

        if self.preparation is None:
            return None
        pictures = [self.mean, *map(stretch, self.basis[:19])]
        thumbnails = [shrink(picture.reshape(self.image_shape), 96) for picture in pictures]
        captions = ["mean", *map(str, range(1, len(pictures)))]
        return html_image(montage(thumbnails, columns=10, captions=captions), repr(self))

    def to_stored(self) -> Stored:
        preparation = self.preparation and self.preparation.to_settings()
        settings = {"method": self.method, "preparation": preparation}
        return Stored("face", settings, self.subspace.to_arrays())

    @classmethod
    def from_stored(cls, stored: Stored) -> "FaceModel":
        settings = stored.settings["preparation"]
        preparation = settings and Preparation.from_settings(settings)
        return cls(preparation, Subspace.from_arrays(stored.arrays), stored.settings["method"])


def normal_scores(variances: Floats, count: int, seed: int) -> Floats:
    if count < 0 or seed < 0:
        raise FacespaceError(f"count is {count} and seed is {seed}. Neither may be negative.")
    return np.random.default_rng(seed).standard_normal((count, len(variances))) * np.sqrt(variances)


def eigenfaces(
    faces: Faces, *, components: int | None = None, variance: float | None = None
) -> FaceModel:
    """Exact principal components: this many, or the fewest that hold this share of the variance.

    With neither, every axis up to 200.
    """
    rows, preparation, _ = _training(faces)
    most = DEFAULT_COMPONENTS if components is None and variance is None else None
    subspace = pca(rows, components=components, variance=variance, most=most)
    return FaceModel(preparation, subspace, "eigen")


def fisherfaces(
    faces: Faces,
    labels: Iterable[object] | None = None,
    *,
    components: int | None = None,
    shrinkage: float | None = None,
) -> FaceModel:
    """The axes that best tell the labels apart; at most one fewer than there are labels.

    `labels` replaces a set's own. `shrinkage=0` is the classic form: PCA, then LDA.
    """
    rows, preparation, own = _training(faces, whole=labels is not None)
    texts = own if labels is None else list(map(label_text, labels))
    if len(texts) != len(rows):
        raise FacespaceError(
            f"There are {len(rows)} faces but {len(texts)} labels. Give one label per face."
        )
    if any(texts) and not all(texts):
        rows, texts = rows.take(np.flatnonzero(list(map(bool, texts)))), list(filter(None, texts))
    subspace = fisher(rows, texts, components=components, shrinkage=shrinkage)
    return FaceModel(preparation, subspace, "fisher")


def random_projection(faces: Faces, *, components: int | None = None, seed: int = 0) -> FaceModel:
    """Gaussian random axes about the mean face; by default as many as `eigenfaces` would keep."""
    rows, preparation, _ = _training(faces)
    if components is None:
        components = max(1, min(DEFAULT_COMPONENTS, len(rows) - 1, rows.shape[1]))
    return FaceModel(preparation, gaussian(rows, components, seed), "random")


def _training(faces: Faces, whole: bool = False) -> tuple[Rows, Preparation | None, list[str]]:
    array = loaded(faces)
    if isinstance(array, FaceSet):
        kept = array if whole else training_faces(array)
        return kept.rows, kept.preparation, kept.labels
    preparation = image_preparation(array)
    if array.size == 0:
        raise FacespaceError(f"The array of shape {array.shape} holds no faces. Give at least two.")
    return as_rows(array), preparation, []
