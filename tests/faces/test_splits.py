import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pictures import sample

from facespace import FacespaceError
from facespace.faces.splits import fold_indices


def held_out(split, labels, people=None, column=None, seed=0):
    folds = fold_indices(split, list(labels), people and list(people), lambda _: column, seed)
    return [test.tolist() for _, test in folds]


@pytest.mark.parametrize(
    ("split", "tests"),
    [
        ("first:2", [[3, 5, 6]]),
        ("last:1", [[5, 6]]),
        ("last:20%", [[5, 6]]),
        ("loo", [[n] for n in range(7)]),
    ],
)
def test_splits_work_label_by_label(split, tests):
    assert held_out(split, "abaabab") == tests


def test_an_unlabeled_set_is_split_as_a_whole():
    assert held_out("first:3", [""] * 5) == [[3, 4]]


def test_a_column_decides_and_blanks_are_in_neither_part():
    column = ["Train", "TEST", "", "test", "train"]
    [(train, test)] = fold_indices("column:part", ["a", "a", "a", "", "b"], None, lambda _: column)
    assert (train.tolist(), test.tolist()) == ([0, 4], [1])


def test_a_column_may_not_put_a_person_on_both_sides():
    with pytest.raises(FacespaceError, match="puts p in both"):
        held_out("column:x", "abab", "ppqq", ["train", "test", "test", "test"])


def test_the_seed_decides_a_random_split():
    first, again, other = (held_out("random:5", "ab" * 10, seed=seed) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("split", ["first:2", "last:2", "first:0", "kfold:5"])
def test_an_empty_part_is_an_error(split):
    with pytest.raises(FacespaceError, match="empty"):
        held_out(split, "aabb")


@pytest.mark.parametrize("split", ["first", "first:-1", "kfold:1", "half", "loo:2", "column:"])
def test_a_mistyped_split_lists_the_forms(split):
    with pytest.raises(FacespaceError, match="first:N"):
        held_out(split, "aabb")


@given(
    st.lists(st.tuples(st.sampled_from(["x", "y", ""]), st.sampled_from("pqrstu")), min_size=8),
    st.sampled_from(["first:2", "last:1", "random:2", "last:30%", "kfold:3", "loo"]),
)
def test_people_stay_whole_and_every_labeled_face_is_on_one_side(faces, split):
    labels, people = map(np.array, zip(*faces, strict=True))
    assume(any(labels))
    try:
        folds = fold_indices(split, list(labels), list(people), None)
    except FacespaceError:
        assume(False)
    for train, test in folds:
        assert not set(people[train]) & set(people[test])
        assert sorted([*train, *test]) == np.flatnonzero(labels != "").tolist()
    if len(folds) > 1:
        assert sorted(np.concatenate([test for _, test in folds])) == sorted([*train, *test])


def test_the_sample_holds_out_whole_people_for_glasses():
    train, test = sample().relabeled("glasses").split()
    assert set(test.labels) == {"yes", "no"}
    assert not set(train.people) & set(test.people)
