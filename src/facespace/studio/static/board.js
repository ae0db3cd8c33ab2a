// The photo with its points: zooming, panning, selecting and dragging.
// The photo is an image under the canvas, so a drag redraws the marks alone.

import { clearedContext, oncePerFrame } from "./dom.js";
import {
  COLORS,
  boundsOf,
  drawDots,
  drawLines,
  drawRings,
  featureOf,
  fitting,
  inside,
  nearestLine,
  nearestPoint,
} from "./geometry.js";

// In screen pixels: how near a point or line must be to be taken, and how far a click may slip.
const POINT_REACH = 11;
const LINE_REACH = 5;
const SLIP = 3;

export class Board {
  // `onClick(place)` gets a click on the photo, and says whether it used it.
  constructor(holder, { onDraw, onClick }) {
    Object.assign(this, {
      holder,
      onDraw,
      onClick,
      sheet: null,
      hovered: null,
      drag: null,
      view: { scale: 1, x: 0, y: 0 },
    });
    [this.image, this.canvas] = holder.children;
    this.redraw = oncePerFrame(() => this.draw());
    holder.onpointerdown = (event) => this.press(event);
    holder.onpointermove = (event) => (this.drag ? this.move(event) : this.hover(event));
    holder.onpointerup = holder.onpointercancel = (event) => this.release(event);
    holder.ondblclick = (event) => this.selectFeature(this.pointAt(event));
    holder.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => (this.fitted ? this.fit(this.fitted) : this.redraw())).observe(holder);
  }

  // `image` is loaded already, so the points are never seen on another photo.
  show(sheet, image) {
    Object.assign(this, { sheet, hovered: null, drag: null });
    if (image !== this.image) this.image.replaceWith(image);
    this.image = Object.assign(image, { alt: "", draggable: false });
    this.fit("face");
    this.draw();
  }

  fit(what = this.fitted === "face" ? "photo" : "face") {
    if (!this.sheet) return;
    const {
      points,
      file: {
        size: [width, height],
      },
    } = this.sheet;
    const close =
      what === "face" && points.length > 2 && points.filter(Boolean).length > points.length / 2;
    const whole = { left: 0, top: 0, width, height };
    const astray =
      points.filter((point) => point && !inside(point, whole)).length > points.length / 2;
    let box = close ? boundsOf(points) : whole;
    if (astray) box = boundsOf([...points, [0, 0], [width, height]]);
    this.view = fitting(
      box,
      this.holder.clientWidth,
      this.holder.clientHeight,
      close ? 0.09 : 0.02,
    );
    this.fitted = what;
    this.redraw();
  }

  zoom(factor, [x, y] = [this.holder.clientWidth / 2, this.holder.clientHeight / 2]) {
    const { view } = this;
    const least = 100 / Math.max(...this.sheet.file.size);
    factor = Math.max(least, Math.min(view.scale * factor, 64)) / view.scale;
    this.view = {
      scale: view.scale * factor,
      x: x - (x - view.x) * factor,
      y: y - (y - view.y) * factor,
    };
    this.fitted = null;
    this.redraw();
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    if (this.sheet && !this.drag) {
      this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), this.spot(event));
    }
  }

  // A point (0, 0) is the middle of the first pixel.
  toScreen(point) {
    const { scale, x, y } = this.view;
    return point && [(point[0] + 0.5) * scale + x, (point[1] + 0.5) * scale + y];
  }

  toPhoto([left, top]) {
    const { scale, x, y } = this.view;
    return [(left - x) / scale - 0.5, (top - y) / scale - 0.5];
  }

  spot({ clientX, clientY }) {
    const { left, top } = this.holder.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  pointAt(event) {
    return this.sheet
      ? nearestPoint(
          this.sheet.points,
          this.toPhoto(this.spot(event)),
          POINT_REACH / this.view.scale,
        )
      : null;
  }

  lineAt(event) {
    return nearestLine(
      this.sheet.lines,
      this.sheet.points,
      this.toPhoto(this.spot(event)),
      LINE_REACH / this.view.scale,
    );
  }

  selectFeature(index) {
    if (index === null) return;
    this.sheet.selected = featureOf(index, this.sheet.lines, this.sheet.points);
    this.redraw();
  }

  // Pans just enough to bring a point into view.
  reveal(point) {
    if (!point) return;
    const [x, y] = this.toScreen(point);
    const within = (value, side) => Math.max(40, Math.min(value, side - 40)) - value;
    this.view = {
      ...this.view,
      x: this.view.x + within(x, this.holder.clientWidth),
      y: this.view.y + within(y, this.holder.clientHeight),
    };
  }

  hover(event) {
    if (!this.sheet) return;
    const hovered = this.pointAt(event);
    const placing = this.sheet.wanted !== null || this.sheet.draft;
    let cursor = this.lineAt(event) === null ? "grab" : "move";
    if (hovered !== null) cursor = "pointer";
    this.holder.style.cursor = placing ? "crosshair" : cursor;
    if (hovered !== this.hovered) this.redraw();
    this.hovered = hovered;
  }

  press(event) {
    const { sheet } = this;
    if (!sheet || this.drag || event.button === 2) return;
    const placing = sheet.wanted !== null || sheet.draft;
    const point = this.pointAt(event);
    const line = placing ? null : this.lineAt(event);
    let kind = point === null && line === null ? "pan" : "points";
    if (event.shiftKey) kind = "box";
    if (event.button) kind = "pan";
    this.drag = {
      kind,
      point,
      placing,
      start: this.spot(event),
      now: this.spot(event),
      view: this.view,
      before: sheet.snapshot(),
      moved: false,
    };
    if (kind === "points" && !placing) this.take(point ?? line, point === null);
    this.holder.setPointerCapture(event.pointerId);
    this.holder.focus();
  }

  take(index, wholeFeature) {
    if (wholeFeature) this.selectFeature(index);
    else if (!this.sheet.selected.has(index)) this.sheet.selected = new Set([index]);
    this.redraw();
  }

  move(event) {
    const { drag, sheet } = this;
    const [x, y] = (drag.now = this.spot(event));
    const dx = x - drag.start[0];
    const dy = y - drag.start[1];
    if (!drag.moved && Math.hypot(dx, dy) < SLIP) return;
    drag.moved = true;
    if (drag.kind === "points") {
      if (drag.placing) this.take(drag.point);
      sheet.points = sheet.shifted(drag.before.points, [
        dx / this.view.scale,
        dy / this.view.scale,
      ]);
    } else if (drag.kind === "pan") {
      this.view = { ...drag.view, x: drag.view.x + dx, y: drag.view.y + dy };
      this.fitted = null;
    }
    this.redraw();
  }

  release(event) {
    const { drag, sheet } = this;
    if (!drag) return;
    this.drag = null;
    if (drag.kind === "box" && drag.moved) {
      const box = boundsOf([drag.start, drag.now]);
      sheet.points.forEach(
        (point, index) => point && inside(this.toScreen(point), box) && sheet.selected.add(index),
      );
    } else if (drag.kind === "box") {
      if (drag.point !== null && !sheet.selected.delete(drag.point)) sheet.selected.add(drag.point);
    } else if (drag.moved) {
      if (drag.kind === "points") sheet.change(sheet.points, sheet.selected, drag.before);
      if (drag.placing) sheet.selectNextMissing();
    } else if (
      event.type === "pointerup" &&
      !event.button &&
      !this.onClick(this.toPhoto(drag.start))
    ) {
      if (drag.kind === "pan" || drag.point !== null) {
        sheet.selected = new Set(drag.point === null ? [] : [drag.point]);
      }
    }
    this.redraw();
  }

  draw() {
    const { sheet, view, drag } = this;
    if (!sheet || !this.holder.clientWidth) return;
    const [width, height] = sheet.file.size;
    const stretch = width / (this.image.naturalWidth || width);
    this.image.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale * stretch}, ${(view.scale * height) / (this.image.naturalHeight || height)})`;
    const context = clearedContext(this.canvas);
    const places = sheet.points.map((point) => this.toScreen(point));
    const at = (indices) => [...indices].map((index) => places[index]);
    const radius = places.length < 40 ? 4 : Math.max(2, Math.min(boundsOf(places).height / 240, 4));
    drawLines(context, sheet.lines, places, places.length < 40 ? 2 : 1);
    drawDots(context, places, radius, COLORS.point);
    drawDots(context, at(sheet.pinned), radius, COLORS.pinned);
    drawRings(context, at(sheet.doubted), radius + 6, COLORS.doubt);
    drawDots(context, at(sheet.selected), radius + 1.2, COLORS.selected);
    if (sheet.selected.size === 1) {
      drawRings(context, at(sheet.selected), radius + 7, COLORS.selected);
    }
    if (this.hovered !== null && !drag) {
      drawRings(context, at([this.hovered]), radius + 4, COLORS.pinned);
    }
    if (drag?.kind === "box" && drag.moved) {
      const box = boundsOf([drag.start, drag.now]);
      context.beginPath();
      context.rect(box.left, box.top, box.width, box.height);
      Object.assign(context, {
        fillStyle: `${COLORS.selected}22`,
        strokeStyle: COLORS.selected,
        lineWidth: 1,
      }).fill();
      context.stroke();
    }
    this.onDraw();
  }
}
