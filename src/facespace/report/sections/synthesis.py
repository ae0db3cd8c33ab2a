"""Faces of people who do not exist, drawn at random from the model of shape and appearance."""

from facespace.arrays import to_uint8
from facespace.phrases import counted
from facespace.report.document import Note, Numbers, Picture, PictureSet, Section, Text
from facespace.report.sections.shape import FEW_COMPONENTS
from facespace.report.study import Study

COUNT = 20


def build(study: Study) -> Section:
    model = study.train_appearance.truncated(FEW_COMPONENTS, FEW_COMPONENTS)
    seed, shapes, appearances = study.options.seed, model.shape, model.appearance
    scores = model.sample(COUNT, seed)
    faces = to_uint8(model.reconstruct(scores))
    return Section(
        "Synthesis",
        [
            Text(
                "Scores need not come from a photo. Here each is drawn from a normal distribution "
                "whose standard deviation is the square root of its axis's eigenvalue, for "
                f"{counted(shapes.components, 'eigen-warping')} and "
                f"{counted(appearances.components, 'shape-free eigenface')}. The appearance that "
                "they give is warped onto the shape that they give."
            ),
            PictureSet(
                f"{COUNT} random faces, from seed {seed}.",
                [Picture(face) for face in faces],
                size="large",
            ),
            Note(
                "Shape and appearance are drawn independently, so a face may pair the outline of "
                "one kind of face with the shading of another. With few people to learn from, a "
                "random face can resemble one of them."
            ),
            Numbers(
                {
                    "shape_components": shapes.components,
                    "components": appearances.components,
                    "scores": scores,
                }
            ),
        ],
    )
