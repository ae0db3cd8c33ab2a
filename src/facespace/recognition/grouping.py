"""Sort faces into people by their embeddings, with nobody enrolled."""

import numpy as np

from facespace.arrays import Floats, Indices
from facespace.recognition.network import Kind, distances

# Groups nearer than this are one person: the first limit among a few faces, and the second among
# many, where some people are sure to look alike. A wrong merge is harder to undo than a split.
_SAME_GROUP, _FEW_AND_MANY = (0.53, 0.49), (8, 100)


def group_faces(embeddings: Floats, kind: Kind, photos: Indices) -> list[list[int]]:
    """The positions of each person's faces. `photos` numbers the photo that each face is in.

    Groups are joined in the order of average linkage. Whether a join holds depends equally on the
    distance between the groups' faces, which splits a person whose photos vary much, and on that
    between their means, which merges everyone once groups grow large.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    if len(embeddings) < 2:
        return [[0]] * len(embeddings)
    squares = 2 - 2 * embeddings @ embeddings.T
    # Two faces in one photo are two people.
    squares[photos[:, None] == photos] = 4
    joins = linkage(squareform(np.maximum(squares, 0), checks=False), "average")
    limit = np.interp(np.log(len(embeddings)), np.log(_FEW_AND_MANY), _SAME_GROUP)
    groups = {face: [face] for face in range(len(embeddings))}
    for number, (first, second, between_faces, _) in enumerate(joins, len(embeddings)):
        if first in groups and second in groups:
            offset = np.subtract(*(embeddings[groups[own]].mean(axis=0) for own in (first, second)))
            if distances(kind, (between_faces + offset @ offset) / 2) < limit:
                groups[number] = groups.pop(first) + groups.pop(second)
    return sorted(map(sorted, groups.values()), key=lambda faces: (-len(faces), faces))
