// The Landmarks screen: step through the faces, and correct their points.

import { Board } from "./board.js";
import { byId, counted, element, showEmpty } from "./dom.js";
import { Grid } from "./grid.js";
import { reporting } from "./notices.js";
import { drawViews, loadImage, loadReference, referencePointAt } from "./reference.js";
import { openSheet, replacePoints, saveAll, saveSoon } from "./saving.js";
import { addPoint, canCloseLine, closeLine, finishDraft, newDraft } from "./schemes.js";
import { post } from "./server.js";
import { byUrgency, chosen, on, refresh, store } from "./store.js";

const FULL_SIDE = 4096;
const SAVE_STATES = { "": "", saving: "Saving…", saved: "✓ Saved", failed: "Not saved" };

// `photo` is the one asked for; the board shows it once it has loaded.
let queue = [], photo = null;

const board = new Board(byId("board"), { onDraw: showTools, onClick: placePoint });
const list = new Grid(byId("queue"), { rowHeight: 3.3, gap: 0.25, detail: () => "", isSelected: (each) => each === photo, onPick: (each) => (each === photo ? board.holder.focus() : open(each)) });
const visible = () => !byId("landmarks").hidden;

const open = reporting(async (wanted) => {
  photo = wanted;
  list.reveal(queue.indexOf(wanted));
  history.replaceState(null, "", `#landmarks/${wanted.id}`);
  const [sheet, image] = await Promise.all([openSheet(wanted.id), loadImage(wanted, FULL_SIDE), loadReference()]);
  if (photo !== wanted) return;
  if (sheet.points.filter(Boolean).length < sheet.points.length / 2) sheet.selectNextMissing();
  board.show(sheet, image);
  if (!document.querySelector("dialog[open]")) board.holder.focus();
  const next = queue[queue.indexOf(wanted) + 1];
  if (next) loadImage(next, FULL_SIDE);
});

// The order is fixed while the user works, so that a corrected face does not jump away.
function lineUp(wanted) {
  const photos = store.selection.size > 1 && (!wanted || store.selection.has(wanted.id)) ? chosen() : store.shown;
  queue = [...new Set([...photos, ...(wanted ? [wanted] : [])])].sort(byUrgency);
  list.show(queue);
}

export function enter(id) {
  const wanted = store.byId.get(id) ?? (store.selection.size === 1 ? chosen()[0] : null);
  lineUp(wanted);
  for (const part of byId("landmarks").querySelectorAll(".panel, .toolbar, #board")) part.hidden = !queue.length;
  byId("no-face").hidden = true;
  if (queue.length) open(wanted ?? queue[0]);
  else showEmpty(byId("no-face"), "No photos to check", "Add photos first, or clear the filters.", element("a", { className: "button primary", href: "#photos" }, "Go to Photos"));
  countQueue();
}

function countQueue() {
  const doubtful = queue.filter((each) => each.doubt).length;
  byId("queue-count").textContent = doubtful ? `${doubtful} doubtful of ${queue.length}` : counted(queue.length, "photo");
  list.redraw();
}

function step(by) {
  const next = queue[queue.indexOf(photo) + by];
  if (next && !board.sheet.draft) open(next);
}

function placePoint(place) {
  const { sheet } = board;
  if (sheet.draft) addPoint(sheet, place);
  else if (sheet.wanted === null || sheet.file.problem) return false;
  else {
    sheet.place(sheet.wanted, place);
    sheet.selectNextMissing();
  }
  return true;
}

function advice(sheet, shown) {
  const placed = sheet.points.filter(Boolean).length;
  if (sheet.draft) return [placed ? "" : "Click the first point of your scheme."];
  if (sheet.file.problem) return [sheet.file.problem, "broken"];
  if (shown.status === "waiting" && !placed) return ["The points of this photo are not found yet."];
  if (!sheet.points.length) return ["No face was found. Choose “New scheme” to click points of your own."];
  if (sheet.wanted !== null) return [`Click where point ${sheet.wanted} belongs, as on the reference.${canFollow(sheet) && placed > 2 ? " The others can follow now." : ""}`];
  if (shown.doubt || board.doubted.some((index) => !sheet.pinned.has(index))) return [sheet.doubt.reason, "doubtful"];
  return [sheet.past.length || sheet.selected.size ? "" : "Drag a point to correct it, or a line to move its feature. Scroll to zoom."];
}

const canFollow = (sheet) => sheet.points !== sheet.settled && [...sheet.pinned].some((index) => sheet.points[index]) && sheet.pinned.size < sheet.points.length && sheet.points.filter(Boolean).length > 2;

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showTools() {
  const { sheet } = board, shown = store.byId.get(sheet.id), count = sheet.selected.size, place = queue.indexOf(photo);
  if (!shown) return;
  // The server drops a doubt at the first correction, but its other points still need a look.
  sheet.doubt = sheet.draft ? null : shown.doubt ?? sheet.doubt;
  const doubted = sheet.doubt?.points ?? [];
  if (doubted.join() !== board.doubted.join()) board.redraw();
  board.doubted = doubted;
  const [text, kind = ""] = advice(sheet, shown), missing = sheet.points.filter((point) => !point).length;
  Object.assign(byId("advice"), { hidden: !text, className: kind });
  setText("advice", text);
  setText("face-name", shown.name);
  setText("save-state", SAVE_STATES[sheet.state]);
  byId("save-state").className = sheet.state;
  setText("point-name", count === 1 ? `Point ${[...sheet.selected][0]}${sheet.wanted === null ? "" : ", missing"}` : count ? `${count} points selected` : counted(sheet.points.length, "point") + (missing ? `, ${missing} missing` : ""));
  setText("saved-in", sheet.file.path ? `Changes are saved in ${sheet.file.path}` : "");
  setText("draft-finish", `Finish with ${counted(sheet.points.length, "point")}`);
  const possible = {
    undo: sheet.past.length, redo: sheet.future.length, follow: !sheet.draft && canFollow(sheet), restore: sheet.file.restorable,
    missing: !sheet.draft && count && !sheet.file.problem, accept: !sheet.draft && missing < sheet.points.length && !sheet.file.problem,
    previous: !sheet.draft && place > 0, next: !sheet.draft && place < queue.length - 1,
    "draft-finish": sheet.points.length > 2, "draft-close": canCloseLine(sheet),
  };
  for (const id in possible) byId(id).disabled = !possible[id];
  byId("point-tools").hidden = list.holder.inert = Boolean(sheet.draft);
  byId("draft-tools").hidden = !sheet.draft;
  if (!sheet.draft) drawViews(sheet, board.image);
}

function stepPoint(by) {
  const { sheet } = board, count = sheet.points.length, [current = by > 0 ? -1 : 0] = sheet.selected;
  if (!count) return;
  sheet.selected = new Set([(current + by + count) % count]);
  board.reveal(sheet.points[[...sheet.selected][0]]);
}

const actions = {
  undo: () => board.sheet.undo(),
  redo: () => board.sheet.redo(),
  "zoom-in": () => board.zoom(1.5),
  "zoom-out": () => board.zoom(1 / 1.5),
  "zoom-fit": () => board.fit(),
  previous: () => step(-1),
  next: () => step(1),
  accept() {
    board.sheet.doubt = store.byId.get(board.sheet.id).doubt = null;
    saveSoon(board.sheet);
    step(1);
  },
  missing() {
    const skipping = board.sheet.wanted !== null;
    board.sheet.markMissing();
    if (skipping) board.sheet.selectNextMissing();
  },
  async follow() {
    const { sheet } = board, { points } = sheet;
    const followed = await post("follow", { before: sheet.settled, points, pinned: [...sheet.pinned] });
    if (sheet.points !== points) return;
    sheet.change(followed.points);
    sheet.settled = sheet.points;
  },
  async restore() {
    const { sheet } = board;
    await saveAll();
    replacePoints(sheet, await post(`landmarks/${sheet.id}/restore`, { version: sheet.file.version, scheme: sheet.file.scheme }));
  },
  "new-scheme": () => board.show(newDraft(board.sheet, board.redraw), board.image),
  "draft-close": () => closeLine(board.sheet),
  "draft-cancel": () => open(photo),
};

for (const [id, action] of Object.entries(actions)) {
  byId(id).onclick = reporting(async (event) => {
    if (!board.sheet || board.drag) return;
    if (event.detail) board.holder.focus();
    await action();
    board.redraw();
  });
}
byId("show-keys").onclick = () => byId("keys").showModal();
byId("draft-join").oninput = () => (board.sheet.joining = false);
byId("draft-tools").onsubmit = reporting(async (event) => {
  event.preventDefault();
  await finishDraft(board.sheet);
  await refresh();
  await open(photo);
});
byId("reference").onclick = (event) => {
  const index = referencePointAt(event);
  if (index === null || index >= board.sheet.points.length) return;
  board.sheet.selected = new Set([index]);
  board.reveal(board.sheet.points[index]);
  board.holder.focus();
  board.redraw();
};

const KEYS = { n: "next", pagedown: "next", p: "previous", pageup: "previous", m: "missing", delete: "missing", backspace: "missing", f: "follow", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-fit" };
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const POINT_STEPS = { "[": -1, ",": -1, "]": 1, ".": 1 };

addEventListener("keydown", (event) => {
  const { sheet } = board, key = event.key.toLowerCase();
  if (!visible() || !sheet || board.drag || event.defaultPrevented || event.target.closest("input, select, dialog")) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "z" || key === "y") byId(key === "y" || event.shiftKey ? "redo" : "undo").click();
    else if (key === "a") sheet.selected = new Set(sheet.points.keys());
    else return;
  } else if (key in ARROWS && !sheet.file.problem && [...sheet.selected].some((index) => sheet.points[index])) {
    const pixels = event.shiftKey ? 10 : event.altKey ? 0.25 : 1;
    sheet.change(sheet.shifted(sheet.points, ARROWS[key].map((sign) => sign * pixels)), sheet.selected);
    if (event.repeat) sheet.past.pop(); // A held key is one step to undo.
  } else if (key in POINT_STEPS) stepPoint(POINT_STEPS[key]);
  else if (key === "escape") sheet.selected = new Set();
  else if (key === "enter" && event.target === board.holder) byId("accept").click();
  else if (key in KEYS) byId(KEYS[key]).click();
  else return;
  event.preventDefault();
  board.redraw();
});

on("saving", board.redraw);
on("listing selection", () => visible() && !board.sheet?.draft && enter(photo?.id));
// Points that were found meanwhile, or changed in another tab, appear by themselves.
on("photos", reporting(async () => {
  const { sheet } = board;
  if (!visible() || !sheet || !queue.length) return;
  if (!sheet.past.length && queue.some((each) => each.doubt) && !queue[0].doubt && queue[0].status !== "corrected") lineUp(photo);
  countQueue();
  board.redraw();
  const stale = sheet.id === photo.id && (photo.version !== sheet.file.version || !sheet.points.length);
  if (!stale || sheet.draft || board.drag) return;
  const wasBlank = !sheet.points.some(Boolean);
  await Promise.all([openSheet(sheet.id), loadReference()]);
  if (wasBlank && sheet === board.sheet) board.fit("face");
  board.redraw();
}));
