"""From files to prepared faces."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, get_args

from facespace.arrays import Size
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.opening import LandmarkPaths, open_photos
from facespace.faces.photos import PhotoSet
from facespace.faces.planning import look_at, plan, survey
from facespace.faces.preparation import Preparation, parse_size
from facespace.faces.preparing import Align, MixedSizesError, Preparer
from facespace.faces.store import Store, prepare_all
from facespace.formats.names import StrPath

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)


class _Model(Protocol):
    @property
    def preparation(self) -> Preparation | None: ...


def load(
    *data: StrPath | Sequence[StrPath],
    size: Size | str | None = None,
    color: bool = False,
    labels: StrPath | None = None,
    landmarks: LandmarkPaths = None,
    align: Align = "auto",
    skip_bad: bool = False,
    by: str | None = None,
    like: Preparation | _Model | None = None,
    client: "Client | str | None" = None,
) -> FaceSet:
    """Read faces from folders, image files, zips, `.mat` or `.npy` files, or tables of images.

    `size` is (width, height). `labels` is `TABLE` or `TABLE:COLUMN`. `landmarks` is a path, one
    per entry of `data`, or "auto" to find them. `align="auto"` leaves a prepared set as it is and
    aligns any other. `by` is the column that says who is in each photo. With `like`, a model, the
    faces are prepared as its own were. `client` is a Dask client or scheduler address.
    """
    wanted = None if size is None else parse_size(size)
    frame = like if like is None or isinstance(like, Preparation) else like.preparation
    flat_size = wanted or (None if frame is None else frame.source_size or frame.size)
    photos = open_photos(
        *data, labels=labels, landmarks=landmarks, by=by, size=flat_size, skip_bad=skip_bad
    )
    return prepare(photos, size=wanted, color=color, align=align, like=frame, client=client)


def prepare(
    photos: PhotoSet,
    *,
    size: Size | None = None,
    color: bool = False,
    align: Align = "auto",
    like: Preparation | None = None,
    client: "Client | str | None" = None,
) -> FaceSet:
    """`load` for photos that are listed already."""
    if align not in get_args(Align):
        raise FacespaceError(f"align is {align!r}. Use auto, always or never.")
    if like is not None:
        if size not in (None, like.size, like.source_size) or color > like.color:
            log.warning("The model decides the size and color: %s.", like)
        return FaceSet(_prepared(photos, Preparer(like, align), client))
    looks = survey(photos)
    try:
        store = _prepared(photos, plan(photos, looks, size, color, align), client)
    except MixedSizesError as mixed:
        # The sample held one size. Reading every header first would slow down the usual case.
        looks.append(look_at(mixed.photo))
        store = _prepared(photos, plan(photos, looks, size, color, align), client)
    return FaceSet(store)


def _prepared(photos: PhotoSet, preparer: Preparer, client: "Client | str | None") -> Store:
    if client is None:
        return prepare_all(photos, preparer)
    from facespace.faces.cluster import prepare_on_cluster

    return prepare_on_cluster(client, photos, preparer)
