// What the server knows, kept up to date, and which photos the user has chosen.

import { hideBanner, showBanner } from "./notices.js";
import { get } from "./server.js";

export const store = {
  project: null,
  photos: [],
  byId: new Map(),
  skipped: [],
  jobs: [],
  results: [],
  model: null,
  // Ids in the order of selecting, and the photos that pass the filters.
  selection: new Set(),
  shown: [],
};

// Events: "listing" (which photos there are), "photos" (their state), "selection", "jobs", "results".
const events = new EventTarget();
export const announce = (name) => events.dispatchEvent(new Event(name));
export const on = (names, listener) =>
  names.split(" ").forEach((name) => events.addEventListener(name, () => listener()));

export function select(ids) {
  store.selection = new Set(ids);
  announce("selection");
}

// The photos to work on: the selected ones, or else all that are shown.
export const chosen = () =>
  store.selection.size ? [...store.selection].map((id) => store.byId.get(id)) : store.shown;

export const STATUS_NAMES = {
  doubtful: "Doubtful",
  none: "No points",
  waiting: "Waiting",
  found: "Found",
  given: "Given",
  corrected: "Corrected",
  broken: "Cannot be used",
};
export const statusOf = (photo) => (photo.doubt ? "doubtful" : photo.status);
export const isWaiting = (photo) => photo.status === "waiting";
export const hasPoints = (photo) => ["given", "found", "corrected"].includes(photo.status);

const URGENCY = Object.keys(STATUS_NAMES);
export const byUrgency = (a, b) =>
  URGENCY.indexOf(statusOf(a)) - URGENCY.indexOf(statusOf(b)) ||
  (b.doubt?.score ?? 0) - (a.doubt?.score ?? 0);

let revision = 0;
let timer;
let turn = Promise.resolve();

function take(state) {
  const differs = (key) => JSON.stringify(state[key]) !== JSON.stringify(store[key]);
  const changed = {
    photos: state.photos.length || differs("project"),
    jobs: differs("jobs"),
    results: differs("results") || differs("model"),
  };
  for (const photo of state.photos) {
    store.byId.set(photo.id, Object.assign(store.byId.get(photo.id) ?? {}, photo));
  }
  for (const key of ["project", "jobs", "results", "model"]) store[key] = state[key];
  revision = state.revision;
  if (state.order) {
    store.photos = state.order.map((id) => store.byId.get(id));
    store.byId = new Map(store.photos.map((photo) => [photo.id, photo]));
    store.skipped = state.skipped;
    store.selection = new Set([...store.selection].filter((id) => store.byId.has(id)));
    announce("listing");
  }
  for (const name in changed) if (changed[name] || state.order) announce(name);
}

async function ask() {
  try {
    take(await get(`state?since=${revision}`));
    hideBanner("gone");
  } catch (error) {
    if (error.status === undefined) throw error;
    showBanner(
      "gone",
      "The studio has stopped.",
      "Start it again in the terminal, and open the new address that it prints.",
    );
  } finally {
    clearTimeout(timer);
    timer = setTimeout(refresh, store.jobs.some((job) => job.state === "running") ? 400 : 2000);
  }
}

// One question at a time, so that an old answer never follows a newer one.
export const refresh = () => (turn = turn.then(ask, ask));
