// What the landmark editor says about a sheet, and which of its buttons apply.

import { byId, counted } from "./dom.js";
import { canCloseLine } from "./schemes.js";
import { isWaiting } from "./store.js";

const SAVE_STATES = { "": "", saving: "Saving…", saved: "✓ Saved", failed: "Not saved" };

// The text above the photo, and its kind.
function advice(sheet, photo) {
  if (sheet.draft) return [sheet.placed ? "" : "Click the first point of your scheme."];
  if (sheet.file.problem) return [sheet.file.problem, "broken"];
  if (isWaiting(photo) && !sheet.placed) return ["The points of this photo are not found yet."];
  if (!sheet.points.length) {
    return ["No face was found. Choose “New scheme” to click points of your own."];
  }
  if (sheet.wanted !== null) {
    const more = sheet.canFollow ? " The others can follow now." : "";
    return [`Click where point ${sheet.wanted} belongs, as on the reference.${more}`];
  }
  if (photo.doubt || sheet.doubted.length) return [sheet.doubt.reason, "doubtful"];
  if (sheet.past.length || sheet.selected.size) return [""];
  return ["Drag a point to correct it, or a line to move its feature. Scroll to zoom."];
}

function selectionName({ selected, wanted, points, placed }) {
  if (selected.size > 1) return `${selected.size} points selected`;
  if (selected.size) return `Point ${[...selected][0]}${wanted === null ? "" : ", missing"}`;
  const missing = points.length - placed;
  return counted(points.length, "point") + (missing ? `, ${missing} missing` : "");
}

// This runs in every frame of a drag, and a screen reader would repeat a text that is set again.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function showStatus(sheet, photo) {
  const [text, kind = ""] = advice(sheet, photo);
  Object.assign(byId("advice"), { hidden: !text, className: kind });
  setText("advice", text);
  setText("face-name", photo.name);
  setText("save-state", SAVE_STATES[sheet.state]);
  byId("save-state").className = sheet.state;
  setText("point-name", selectionName(sheet));
  setText("saved-in", sheet.file.path ? `Changes are saved in ${sheet.file.path}` : "");
  setText("draft-finish", `Finish with ${counted(sheet.points.length, "point")}`);
  const possible = {
    undo: sheet.past.length,
    redo: sheet.future.length,
    follow: !sheet.draft && sheet.canFollow,
    restore: sheet.file.restorable,
    missing: !sheet.draft && sheet.selected.size,
    accept: !sheet.draft && sheet.placed,
    "draft-finish": sheet.points.length > 2,
    "draft-close": canCloseLine(sheet),
  };
  for (const id in possible) byId(id).disabled = !possible[id];
  byId("point-tools").hidden = Boolean(sheet.draft);
  byId("draft-tools").hidden = !sheet.draft;
}
