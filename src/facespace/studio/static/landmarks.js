// The Landmarks screen: step through the faces, and correct their points.

import { Board } from "./board.js";
import { byId, counted, element, showEmpty } from "./dom.js";
import { handleKey } from "./editor-keys.js";
import { showStatus } from "./editor-status.js";
import { Grid } from "./grid.js";
import { reporting } from "./notices.js";
import { drawViews, loadImage, loadReference, referencePointAt } from "./reference.js";
import { openSheet, replacePoints, saveAll, saveSoon } from "./saving.js";
import { addPoint, closeLine, finishDraft, newDraft } from "./schemes.js";
import { post } from "./server.js";
import { byUrgency, chosen, on, refresh, store } from "./store.js";

const FULL_SIDE = 4096;

// `photo` is the one asked for; the board shows it once it has loaded.
let queue = [];
let photo = null;

const board = new Board(byId("board"), { onDraw: showTools, onClick: placePoint });
const list = new Grid(byId("queue"), {
  rowHeight: 3.3,
  gap: 0.25,
  detail: () => "",
  isSelected: (each) => each === photo,
  onPick: (each) => (each === photo ? board.holder.focus() : open(each)),
});
const visible = () => !byId("landmarks").hidden;

const open = reporting(async (wanted) => {
  photo = wanted;
  list.reveal(queue.indexOf(wanted));
  history.replaceState(null, "", `#landmarks/${wanted.id}`);
  const [sheet, image] = await Promise.all([
    openSheet(wanted.id),
    loadImage(wanted, FULL_SIDE),
    loadReference(),
  ]);
  if (photo !== wanted) return;
  if (sheet.placed < sheet.points.length / 2) sheet.selectNextMissing();
  board.show(sheet, image);
  if (!document.querySelector("dialog[open]")) board.holder.focus();
  const next = queue[queue.indexOf(wanted) + 1];
  if (next) loadImage(next, FULL_SIDE);
});

// The order is fixed while the user works, so that a corrected face does not jump away.
function lineUp(wanted) {
  const photos =
    store.selection.size > 1 && (!wanted || store.selection.has(wanted.id))
      ? chosen()
      : store.shown;
  queue = [...new Set([...photos, ...(wanted ? [wanted] : [])])].sort(byUrgency);
  list.show(queue);
}

export function enter(id) {
  const wanted = store.byId.get(id) ?? (store.selection.size === 1 ? chosen()[0] : null);
  lineUp(wanted);
  for (const part of byId("landmarks").querySelectorAll(".panel, .toolbar, #board")) {
    part.hidden = !queue.length;
  }
  byId("no-face").hidden = true;
  if (queue.length) open(wanted ?? queue[0]);
  else {
    showEmpty(
      byId("no-face"),
      "No photos to check",
      "Add photos first, or clear the filters.",
      element("a", { className: "button primary", href: "#photos" }, "Go to Photos"),
    );
  }
  countQueue();
}

function countQueue() {
  const doubtful = queue.filter((each) => each.doubt).length;
  byId("queue-count").textContent = doubtful
    ? `${doubtful} doubtful of ${queue.length}`
    : counted(queue.length, "photo");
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

function showTools() {
  const { sheet } = board;
  const shown = store.byId.get(sheet.id);
  if (!shown) return;
  // The server drops a doubt at the first correction, but its other points still need a look.
  const doubt = sheet.draft ? null : (shown.doubt ?? sheet.doubt);
  if (doubt !== sheet.doubt) board.redraw();
  sheet.doubt = doubt;
  showStatus(sheet, shown);
  byId("previous").disabled = sheet.draft || photo === queue[0];
  byId("next").disabled = sheet.draft || photo === queue.at(-1);
  list.holder.inert = Boolean(sheet.draft);
  if (!sheet.draft) drawViews(sheet, board.image);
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
    const { sheet } = board;
    const { points } = sheet;
    const followed = await post("follow", {
      before: sheet.settled,
      points,
      pinned: [...sheet.pinned],
    });
    if (sheet.points !== points) return;
    sheet.change(followed.points);
    sheet.settled = sheet.points;
  },
  async restore() {
    const { sheet } = board;
    await saveAll();
    replacePoints(
      sheet,
      await post(`landmarks/${sheet.id}/restore`, {
        version: sheet.file.version,
        scheme: sheet.file.scheme,
      }),
    );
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

addEventListener("keydown", (event) => visible() && handleKey(board, event));

on("saving", board.redraw);
on("listing selection", () => visible() && !board.sheet?.draft && enter(photo?.id));
// Points that were found meanwhile, or changed in another tab, appear by themselves.
on(
  "photos",
  reporting(async () => {
    const { sheet } = board;
    if (!visible() || !sheet || !queue.length) return;
    if (
      !sheet.past.length &&
      queue.some((each) => each.doubt) &&
      !queue[0].doubt &&
      queue[0].status !== "corrected"
    ) {
      lineUp(photo);
    }
    countQueue();
    board.redraw();
    const stale =
      sheet.id === photo.id && (photo.version !== sheet.file.version || !sheet.points.length);
    if (!stale || sheet.draft || board.drag) return;
    const wasBlank = !sheet.placed;
    await Promise.all([openSheet(sheet.id), loadReference()]);
    if (wasBlank) sheet.selectNextMissing();
    if (wasBlank && sheet.placed && sheet === board.sheet) board.fit("face");
    board.redraw();
  }),
);
