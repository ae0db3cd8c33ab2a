"""The four functions of the classic eigenface exercise, and a check of a student's own.

Faces are columns here, as in the courses.
"""

from facespace.textbook.checking import check
from facespace.textbook.functions import classify_nn, pca, project_pca, reconstruct_pca

__all__ = ["check", "classify_nn", "pca", "project_pca", "reconstruct_pca"]
