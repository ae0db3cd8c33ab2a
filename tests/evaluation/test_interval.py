import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from facespace.evaluation.interval import accuracy_interval


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_is_wilsons(right, wrong):
    outcomes = np.arange(right + wrong + 1) < right
    expected = binomtest(right, len(outcomes)).proportion_ci(method="wilson")
    assert accuracy_interval(outcomes) == pytest.approx(expected, abs=1e-12)


def test_identical_outcomes_of_one_person_count_once():
    outcomes = np.arange(20) < 15
    people = np.repeat(np.arange(20), 10).astype(str).tolist()
    assert accuracy_interval(outcomes.repeat(10), people) == pytest.approx(
        accuracy_interval(outcomes)
    )


def test_the_interval_covers_the_truth_when_people_differ():
    generator = np.random.default_rng(0)
    people = np.repeat(np.arange(25), 10).astype(str).tolist()
    trials = [generator.random(250) < generator.beta(0.8, 0.2, 25).repeat(10) for _ in range(300)]

    def coverage(people):
        intervals = np.array([accuracy_interval(trial, people) for trial in trials])
        return np.mean((intervals[:, 0] < 0.8) & (intervals[:, 1] > 0.8))

    assert coverage(None) < 0.7
    assert coverage(people) > 0.9
