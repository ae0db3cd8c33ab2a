// Saving corrections as they are made. Until the server confirms one, the browser keeps it.

import { button, element } from "./dom.js";
import { hideBanner, reporting, showBanner } from "./notices.js";
import { ServerError, get, put } from "./server.js";
import { Sheet } from "./sheet.js";
import { announce, refresh, store } from "./store.js";

// A held arrow key is saved once, when it rests.
const REST_MS = 150;
const RETRY_MS = 3000;
const CONFLICT = 409;

// The sheets opened in this tab, so that undo still works after a visit to another face.
const sheets = new Map();
const unsaved = new Set();
const prefix = () => `unsaved ${store.project.output} `;
const keyOf = (scheme, id) => `${prefix()}${scheme} ${id}`;

function setState(sheet, state) {
  sheet.state = state;
  announce("saving");
}

export async function openSheet(id) {
  const earlier = sheets.get(keyOf(store.project.scheme, id))?.file;
  const file = await get(`landmarks/${id}`);
  const key = keyOf(file.scheme, id);
  if (!sheets.has(key)) sheets.set(key, new Sheet(id, file, saveSoon));
  const sheet = sheets.get(key);
  // A save that ended meanwhile is newer than this answer.
  if (unsaved.has(sheet) || (earlier && earlier !== sheet.file)) return sheet;
  if (sheet.file.version === file.version && sheet.points.length) return sheet;
  // The file was changed elsewhere, and undoing would bring back points from before that.
  Object.assign(sheet, { past: [], future: [], pinned: new Set(), state: "" }).adopt(file);
  return sheet;
}

function remember(sheet) {
  const key = keyOf(sheet.file.scheme, sheet.id);
  try {
    if (unsaved.has(sheet)) {
      localStorage.setItem(
        key,
        JSON.stringify({ id: sheet.id, file: sheet.file, points: sheet.points }),
      );
    } else localStorage.removeItem(key);
  } catch {
    // Without storage the change still lives in this tab, which warns before it closes.
  }
}

export function saveSoon(sheet) {
  unsaved.add(sheet);
  remember(sheet);
  setState(sheet, sheet.state === "failed" ? "failed" : "saving");
  clearTimeout(sheet.timer);
  sheet.timer = setTimeout(() => save(sheet), REST_MS);
}

// Each save names the version that it changes, so one sheet's saves take turns.
function save(sheet) {
  clearTimeout(sheet.timer);
  return (sheet.turn = (sheet.turn ?? Promise.resolve()).then(
    () => unsaved.has(sheet) && send(sheet),
  ));
}

async function send(sheet) {
  const {
    points,
    file: { version, scheme },
  } = sheet;
  try {
    sheet.file = await put(`landmarks/${sheet.id}`, { points, version, scheme });
  } catch (error) {
    return explain(sheet, error);
  }
  if (sheet.points === points) settle(sheet);
  else remember(sheet);
}

function settle(sheet) {
  unsaved.delete(sheet);
  remember(sheet);
  hideBanner(sheet);
  setState(sheet, "saved");
  refresh();
}

function explain(sheet, error) {
  const name = store.byId.get(sheet.id)?.name ?? "a photo";
  const title = `Your change to ${name} is not saved.`;
  setState(sheet, "failed");
  if (error.status === CONFLICT) {
    const resolving = (action) => reporting(async () => action(await get(`landmarks/${sheet.id}`)));
    showBanner(
      sheet,
      title,
      error.message,
      button(
        "Keep my points",
        resolving(({ version }) => {
          sheet.file.version = version;
          save(sheet);
        }),
      ),
      button(
        "Use the file's points",
        resolving((file) => replacePoints(sheet, file)),
      ),
    );
    return;
  }
  showBanner(
    sheet,
    title,
    `${error.message} This browser keeps the change, and saves it as soon as it can.`,
    button("Download the points", () => download(sheet, name)),
    button("Discard", () => replacePoints(sheet, sheet.file)),
  );
  sheet.timer = setTimeout(() => save(sheet), RETRY_MS);
}

// Takes the points that the server has. Undo brings back the ones before.
export function replacePoints(sheet, file) {
  sheet.past.push(sheet.snapshot());
  Object.assign(sheet, { future: [], pinned: new Set() }).adopt(file);
  settle(sheet);
}

function download(sheet, name) {
  const text = sheet.points.map((point) => `${(point ?? [NaN, NaN]).join(" ")}\n`).join("");
  element("a", {
    href: URL.createObjectURL(new Blob([text])),
    download: name.replace(/\.\w+$|$/, ".txt"),
  }).click();
}

// Work that reads landmark files must not start before they hold what the page shows.
export async function saveAll() {
  await Promise.all([...unsaved].map(save));
  if (unsaved.size) {
    throw new ServerError(
      "Some corrections are not saved yet. See the message at the top of the page.",
      0,
    );
  }
}

// Saves what an earlier page could not.
export function resumeSaving() {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix()))) {
    const { id, file, points } = JSON.parse(localStorage.getItem(key));
    sheets.set(key, new Sheet(id, file, saveSoon));
    sheets.get(key).change(points);
  }
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
