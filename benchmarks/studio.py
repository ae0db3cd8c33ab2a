"""The studio in the browser.

Headless Chromium at 1280x720, without a graphics card, on the same cores as the server. The photos
are London's, 1350x1350 with 189 points. A preview counts from the slider's event to the frame that
shows the picture, which for a slow tool is the quick one at 320 pixels. The first screen counts
from starting the command, with the browser open, until every thumbnail in view has loaded.
"""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import facespace as fs
from benchmarks.harness import FACESPACE, Row, data, duration

MANY = 2000

FIRST_SCREEN = """async () => {
  const loaded = () => [...document.querySelectorAll("#photo-grid img")]
    .filter((image) => image.getBoundingClientRect().top < innerHeight)
    .map((image) => image.naturalWidth);
  while (!loaded().length || loaded().includes(0)) await new Promise(requestAnimationFrame);
}"""
# Runs `step(n)` in every frame for three seconds, and gives the frames a second.
FRAME_RATE = """async (at) => {
  const step = %s, start = await new Promise(requestAnimationFrame);
  let frames = 0, now = start;
  while (now - start < 3000) {
    step(++frames, at);
    now = await new Promise(requestAnimationFrame);
  }
  return 1000 * frames / (now - start);
}"""
DRAG = """(n, [x, y]) => document.getElementById("board").dispatchEvent(new PointerEvent(
  "pointermove", { clientX: x + 30 * Math.cos(n / 9), clientY: y + 30 * Math.sin(n / 9) }))"""
SCROLL = """() => { document.getElementById("photo-grid").scrollTop += 40; }"""
PREVIEWS = """async (slider) => {
  const figure = document.querySelector(".screen:not([hidden]) .made"), times = [];
  const frame = () => new Promise(requestAnimationFrame);
  for (let move = 0; move < 16; move++) {
    while (figure.ariaBusy === "true") await frame();
    const start = performance.now();
    slider.value = Number(slider.max) * (move + 2) / 20;
    slider.dispatchEvent(new Event("input"));
    while (figure.ariaBusy === "true") await frame();
    if (!figure.querySelector(".problem").hidden) throw new Error(figure.textContent);
    times.push((performance.now() - start) / 1000);
  }
  return times.slice(1);
}"""


@contextmanager
def opened(browser: Browser, *words: object) -> Iterator[tuple[Page, float]]:
    """The studio's page, and how long its first screen took."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(120_000)
    command = [FACESPACE, "studio", *map(str, words), "--no-browser", "--port", "0"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            page.goto(server.stdout.readline().decode().split()[-1])
            page.evaluate(FIRST_SCREEN)
            yield page, time.perf_counter() - start
        finally:
            page.close()
            server.terminate()


def run() -> Iterator[Row]:
    london = data("london")
    photos = sorted((london / "neutral_front").glob("*.jpg"))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        browser, folder = playwright.chromium.launch(executable_path=program), Path(scratch, "all")
        folder.mkdir()
        for photo in photos:
            _copy(photo, folder / photo.name)
        with opened(browser, folder, "--labels", london / "london_info.csv") as (page, _):
            page.locator("#background-jobs .job").wait_for(state="detached")
            yield _dragging(page, folder)
            yield from _previews(page)
        for number in range(len(photos), MANY):
            _copy(photos[number % len(photos)], folder / f"copy{number}.jpg")
        with opened(browser, folder) as (page, elapsed):
            yield Row(f"First screen, {MANY:,} photos", duration(elapsed), "", "2 s", elapsed <= 2)
            rate = page.evaluate(FRAME_RATE % SCROLL)
            yield Row("Scroll through them, while their landmarks are read", _rate(rate))


def _copy(photo: Path, target: Path) -> None:
    shutil.copyfile(photo, target)
    shutil.copyfile(photo.with_suffix(".tem"), target.with_suffix(".tem"))


def _rate(rate: float) -> str:
    return f"{rate:.0f} frames a second"


def _dragging(page: Page, folder: Path) -> Row:
    page.click("nav >> text=Landmarks")
    box = page.locator("#board img[style]").bounding_box()
    file = (folder / page.inner_text("#face-name")).with_suffix(".tem")
    at = fs.read_landmarks(file).points[129] * box["width"] / 1350 + (box["x"], box["y"])
    page.mouse.move(*at)
    page.mouse.down()
    rate = page.evaluate(FRAME_RATE % DRAG, at.tolist())
    page.mouse.up()
    page.locator("#save-state.saved").wait_for()
    return Row("Drag a point, with the live warp", _rate(rate), "", "60", round(rate) >= 60)


def _previews(page: Page) -> Iterator[Row]:
    def timed(work: str, slider: str) -> Row:
        times = page.get_by_role("slider", name=slider).first.evaluate(PREVIEWS, timeout=120_000)
        usual = statistics.median(times)
        shown = f"{duration(usual)} (slowest {duration(max(times))})"
        return Row(f"Preview: {work}", shown, "", "100 ms", usual <= 0.1)

    page.click("nav >> text=Make")
    for tool, work, slider in (
        ("Average", "texture of an average", "Skin texture"),
        ("Morph", "morph", "Preview at"),
        ("Transform", "transform of shape", "Shape"),
        ("Transform", "transform of shape and color", "Color"),
        ("Caricature", "caricature", "Shape"),
        ("Mask", "mask", "Soften the edge"),
    ):
        page.click(f"#tools >> text={tool}")
        page.locator("#tools [aria-pressed=true]", has_text=tool).wait_for()
        yield timed(work, slider)
    page.click("nav >> text=Model")
    page.click("#fit")
    yield timed("a model's axis", "Shape 1")
