"""A recognizer kept from format version 1, of six bundled faces. Never remake it."""

from pathlib import Path

import pytest
from pictures import sample

import facespace as fs

KEPT = Path(__file__).parents[1] / "fixtures" / "version1" / "recognizer.facespace"


def test_a_kept_recognizer_answers_as_it_did_and_can_grow():
    people = fs.load_model(KEPT)
    answer = people.identify(sample().images[14])
    assert (answer.label, answer.distance) == ("s2", pytest.approx(0.696, abs=0.002))
    assert people.identify(sample().images[55]).status == "unknown"
    assert people.enroll(sample()[20:23]).people == {"s1": 3, "s2": 3, "s3": 3}
