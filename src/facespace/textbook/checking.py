"""Try a student's four functions on a few of the bundled faces."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError
from facespace.evaluation.coursework import UNCENTERED, AnswerKey, Check
from facespace.textbook import functions

Function: TypeAlias = Callable[..., Any]

_AXES, _AXES_USED = 10, 4


def check(
    pca: Function | None = None,
    project_pca: Function | None = None,
    reconstruct_pca: Function | None = None,
    classify_nn: Function | None = None,
) -> Check:
    """Check your own versions of the four functions, and name what is wrong.

    Each is tried alone, with right arguments in float64, so one mistake does not hide another.

    Parameters
    ----------
    pca, project_pca, reconstruct_pca, classify_nn : callable, optional
        Functions that take and return what those of this module do. Leave out any that you have
        not written yet.

    Returns
    -------
    Check
        `passed` says whether all is right, and `findings` says what is not.

    Examples
    --------
    >>> fs.textbook.check(project_pca=lambda X, U, mu: U.T @ (X - mu))
    Passed: project_pca.
    >>> fs.textbook.check(project_pca=lambda X, U, mu: U.T @ X)
    project_pca: Mean not subtracted: subtract the mean face from every face first.
    """
    given = dict(zip(_TRIALS, (pca, project_pca, reconstruct_pca, classify_nn), strict=True))
    own = {name: function for name, function in given.items() if function is not None}
    if not own or not all(map(callable, own.values())):
        raise FacespaceError("Give your functions themselves, as in check(pca=my_pca).")
    exercise, findings = _Exercise(), []
    for name, function in own.items():
        try:
            findings += [f"{name}: {text}" for text in _TRIALS[name](exercise, function)]
        # The student's function may raise anything, and that is a finding like any other.
        except Exception as error:
            findings.append(f"{name}: It stopped with {type(error).__name__}: {error}")
    return Check(tuple(findings), tuple(own))


class _Exercise:
    """Six people at a small size, so that even the full covariance matrix is quick to decompose."""

    def __init__(self) -> None:
        from facespace.faces.sample import sample

        train, test = sample()[:60].resized((23, 28)).split("first:7")
        self.images = train.images
        self.X, self.Xtest = (
            part.images.reshape(len(part), -1).T.astype(np.float64) for part in (train, test)
        )
        self.Y = np.array([[int(label[1:])] for label in train.labels])
        self.U, self.mu = functions.pca(self.X, _AXES)

    def pca(self, function: Function) -> list[str]:
        U, mu = map(np.asarray, function(self.X.copy(), _AXES))
        if U.shape != self.U.shape:
            return [f"U has shape {U.shape}, and should be (d, k), here {self.U.shape}."]
        key = AnswerKey(self.images, np.arange(len(self.images)))
        return list(key.check({"mean": mu, "eigenfaces": U}).findings)

    def project_pca(self, function: Function) -> list[str]:
        X, U, mu = self.Xtest, self.U, self.mu
        return _judged(_called(function, X, U, mu), U.T @ (X - mu), {UNCENTERED: U.T @ X})

    def reconstruct_pca(self, function: Function) -> list[str]:
        x, U, mu = self.Xtest[:, :1], self.U[:, :_AXES_USED], self.mu
        mistakes = {
            "Mean not added back: add the mean face at the end.": U @ U.T @ (x - mu),
            UNCENTERED: mu + U @ U.T @ x,
            "Mean not subtracted, and not added back.": U @ U.T @ x,
            "All axes are used: take only the first k.": mu + self.U @ self.U.T @ (x - mu),
        }
        result = _called(function, x, self.U, mu, _AXES_USED)
        return _judged(result, mu + U @ U.T @ (x - mu), mistakes)

    def classify_nn(self, function: Function) -> list[str]:
        # Among random points other rules and distances give other labels; among faces, seldom.
        X, Xtest = np.hsplit(np.random.default_rng(0).normal(size=(5, 100)), [len(self.Y)])
        offsets = Xtest[:, :, None] - X[:, None]
        distances = np.square(offsets).sum(axis=0)
        mistakes = {
            "It takes the farthest face: take the nearest.": self.Y[distances.argmax(axis=1)],
            "It returns positions: return the labels at them.": distances.argmin(axis=1),
            "It adds absolute differences: square them.": self.Y[abs(offsets).sum(0).argmin(1)],
        }
        return _judged(_called(function, Xtest, X, self.Y), self.Y[distances.argmin(1)], mistakes)


_TRIALS = {
    trial.__name__: trial
    for trial in (
        _Exercise.pca,
        _Exercise.project_pca,
        _Exercise.reconstruct_pca,
        _Exercise.classify_nn,
    )
}


def _called(function: Function, *arguments: Any) -> Array:
    """The result for copies of the arguments, which the function may change."""
    copies = (each.copy() if isinstance(each, np.ndarray) else each for each in arguments)
    return np.asarray(function(*copies), np.float64)


def _judged(result: Array, right: Array, mistakes: dict[str, Array]) -> list[str]:
    if np.squeeze(result).shape != np.squeeze(right).shape:
        return [f"The result has shape {result.shape}, and should have {right.shape}."]
    for finding, expected in (None, right), *mistakes.items():
        if np.allclose(np.squeeze(result), np.squeeze(expected), rtol=1e-4, atol=1e-2):
            return [finding] if finding else []
    return ["The values are wrong, and no usual mistake explains them."]
