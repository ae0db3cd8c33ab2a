// The keyboard in the landmark editor. A key for a button presses it, so it rests when that does.

import { byId } from "./dom.js";

const BUTTONS = {
  n: "next",
  pagedown: "next",
  p: "previous",
  pageup: "previous",
  m: "missing",
  delete: "missing",
  backspace: "missing",
  f: "follow",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "zoom-fit",
};
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const POINT_STEPS = { "[": -1, ",": -1, "]": 1, ".": 1 };

function stepPoint(board, by) {
  const { sheet } = board;
  const count = sheet.points.length;
  if (!count) return;
  const [current = by > 0 ? -1 : 0] = sheet.selected;
  const index = (current + by + count) % count;
  sheet.selected = new Set([index]);
  board.reveal(sheet.points[index]);
}

function nudge(sheet, [x, y], event) {
  if (![...sheet.selected].some((index) => sheet.points[index])) return;
  let pixels = 1;
  if (event.shiftKey) pixels = 10;
  if (event.altKey) pixels = 0.25;
  sheet.change(sheet.shifted(sheet.points, [x * pixels, y * pixels]), sheet.selected);
  if (event.repeat) sheet.past.pop(); // A held key is one step to undo.
}

export function handleKey(board, event) {
  const { sheet } = board;
  const key = event.key.toLowerCase();
  const taken = event.defaultPrevented || event.target.closest("input, select, dialog");
  if (!sheet || board.drag || taken) return;
  // Many keyboards type a square bracket with AltGr, which Windows reports as Ctrl and Alt.
  if ((event.ctrlKey && !event.altKey) || event.metaKey) {
    if (key === "z" || key === "y") byId(key === "y" || event.shiftKey ? "redo" : "undo").click();
    else if (key === "a") sheet.selected = new Set(sheet.points.keys());
    else return;
  } else if (key in ARROWS) nudge(sheet, ARROWS[key], event);
  else if (key in POINT_STEPS) stepPoint(board, POINT_STEPS[key]);
  else if (key in BUTTONS) byId(BUTTONS[key]).click();
  else if (key === "escape") sheet.selected = new Set();
  else if (key === "enter" && event.target === board.holder) byId("accept").click();
  else return;
  event.preventDefault();
  board.redraw();
}
