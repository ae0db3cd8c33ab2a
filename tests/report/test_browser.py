"""The page in Chromium. FACESPACE_REQUIRE_BROWSER turns a missing browser into a failure."""

import base64
import io
import os
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from pictures import noise, sample, snapshot
from PIL import Image

import facespace as fs
from facespace.arrays import to_uint8
from facespace.report.sections.explorer import MOST_IMAGE_AXES, MOST_SHAPE_AXES

MARKUP = "<img src=x onerror=alert(1)>"
LABELS = [MARKUP, "</script><!--", "a_label_without_any_space_" * 3]
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        give_up = pytest.fail if os.environ.get("FACESPACE_REQUIRE_BROWSER") else pytest.skip
        give_up("needs playwright, and chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a report. Any console message, error, dialog or request fails the test."""
    troubles, pages = [], []

    def open_page(report, **settings):
        page, address = browser.new_page(**settings), report.page.as_uri()
        pages.append(page)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda trouble: troubles.append(trouble))
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or troubles.append(sent.url))
        page.goto(address)
        page.wait_for_selector("#explorer-face")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def faces():
    images = sample().images[[10 * person + i for person in range(3) for i in range(6)]]
    return fs.FaceSet.from_arrays(images, np.repeat(LABELS, 6), [f"{i}{MARKUP}" for i in range(18)])


@pytest.fixture(scope="module")
def report(faces, tmp_path_factory):
    return fs.write_report(faces, tmp_path_factory.mktemp("report"), title=MARKUP, author=MARKUP)


@pytest.fixture(scope="module")
def model(faces):
    return fs.appearance_model(faces).truncated(MOST_SHAPE_AXES, MOST_IMAGE_AXES)


def canvas(page):
    uri = page.evaluate("document.getElementById('explorer-face').toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1]))).convert("RGB"))


def distance(page, image):
    return np.abs(canvas(page).astype(int) - np.atleast_3d(to_uint8(image))).mean()


def slider(page, name):
    return page.get_by_role("slider", name=name)


def test_sliders_draw_what_python_draws(visit, report, model):
    page, scores = visit(report), np.zeros(model.components)
    assert distance(page, model.reconstruct(scores)) < 0.5
    moves = {"Shape 1": (0, 3), "Shape 4": (3, -3), "Appearance 2": (model.shape.components + 1, 2)}
    for name, (axis, deviations) in moves.items():
        before = model.reconstruct(scores)
        slider(page, name).fill(str(deviations))
        scores[axis] = deviations * model.variances[axis] ** 0.5
        assert distance(page, model.reconstruct(scores)) < 0.5 < distance(page, before)


def test_the_map_shows_a_face_on_hover_and_loads_it_on_a_click(visit, report, faces, model):
    page, scores = visit(report), model.project(faces)[7]
    dot = page.locator("#explorer-map circle").nth(7)
    before = dot.get_attribute("cx")
    page.select_option("#explorer-x", label="Shape 1")
    assert dot.get_attribute("cx") != before
    dot.hover(force=True)
    assert page.inner_text("#explorer-tip") == f"{faces.names[7]} ({faces.labels[7]})"
    assert page.locator("#explorer-tip img").is_visible()
    dot.click(force=True)
    assert distance(page, model.reconstruct(scores)) < 0.5
    deviations = scores[0] / model.variances[0] ** 0.5
    assert float(slider(page, "Shape 1").input_value()) == pytest.approx(deviations, abs=0.03)
    slider(page, "Axes used").fill("3")
    few = model.truncated(3, 3)
    assert distance(page, few.reconstruct(few.project(faces)[7])) < 0.5
    slider(page, "Axes used").fill("0")
    assert distance(page, model.mean_image) < 0.5


def test_without_landmarks_it_draws_eigenfaces_in_color(visit, tmp_path):
    faces = fs.FaceSet.from_arrays(noise(shape=(90, 12, 17, 3)))
    model = fs.eigenfaces(faces, components=MOST_IMAGE_AXES)
    page = visit(fs.write_report(faces, tmp_path, only="explorer"))
    page.select_option("#explorer-pick", index=1 + 5)
    slider(page, "Eigenface 2 ").fill("-3")
    scores = model.project(faces)[5]
    scores[1] = -3 * model.variances[1] ** 0.5
    assert distance(page, model.reconstruct(scores)) < 1


def test_a_face_with_room_around_it_carries_its_surroundings_along(visit, faces, tmp_path):
    images = [
        snapshot(image, (200, 180), 0.7, 9 * i - 20, (50 + 4 * i, 40))
        for i, image in enumerate(faces.images[:6])
    ]
    loose = fs.FaceSet.from_arrays(images)
    model = fs.appearance_model(loose)
    assert not model.mesh.pinned
    page = visit(fs.write_report(loose, tmp_path, only="explorer"))
    page.select_option("#explorer-pick", index=1)
    assert distance(page, model.reconstruct(model.project(loose)[0])) < 0.5


def test_random_save_and_reset(visit, report, model):
    page = visit(report)
    page.get_by_role("button", name="Random face").click()
    assert distance(page, model.mean_image) > 2
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save PNG").click()
    assert distance(page, np.asarray(Image.open(saved.value.path()).convert("RGB"))) == 0
    page.get_by_role("button", name="Reset").click()
    assert distance(page, model.mean_image) < 0.5


def test_it_works_by_keyboard(visit, report, faces, model):
    page = visit(report)
    slider(page, "Axes used").focus()
    for key in "Tab", "End":
        page.keyboard.press(key)
    assert float(slider(page, "Shape 1").input_value()) >= 3
    assert distance(page, model.mean_image) > 2
    page.focus("#explorer-pick")
    for key in "Tab", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    picked = int(page.input_value("#explorer-pick"))
    assert distance(page, model.reconstruct(model.project(faces)[picked])) < 0.5


def test_a_phone_has_no_sideways_scroll_and_works_by_touch(visit, report):
    page = visit(report, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("#explorer-map circle").nth(2).tap(force=True)
    assert page.input_value("#explorer-pick") == "2"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    slider(page, "Appearance 1").tap(position={"x": 5, "y": 15})
    assert float(slider(page, "Appearance 1").input_value()) < -2.5


def test_markup_is_shown_as_text_and_dark_mode_reaches_the_charts(visit, report):
    page = visit(report, color_scheme="dark")
    assert page.inner_text("h1") == MARKUP
    assert page.locator("#explorer-legend li").all_inner_texts() == LABELS
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("[...document.querySelectorAll('figure img')].every(i => i.naturalWidth)")

    def brightness(selector, name):
        color = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{name}")
        return int(color.removeprefix("rgb(").split(",")[0])

    assert brightness("body", "backgroundColor") < 50 < 200 < brightness(".chart text", "fill")


def test_a_large_color_model_matches_python_and_adds_under_5_mb(visit, data, tmp_path):
    faces = fs.load(sorted(data.glob("london/neutral_front/*.jpg"))[:24], color=True)
    report, model = fs.write_report(faces, tmp_path, only="explorer"), fs.appearance_model(faces)
    assert report.page.stat().st_size < 5e6
    page, model = visit(report), model.truncated(MOST_SHAPE_AXES, MOST_IMAGE_AXES)
    page.select_option("#explorer-pick", index=1 + 3)
    assert distance(page, model.reconstruct(model.project(faces)[3])) < 0.5
