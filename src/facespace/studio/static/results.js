// Cards for what is being written and what was written, each with the command that gives it.

import { button, counted, element } from "./dom.js";
import { showOnlySource } from "./filters.js";
import { barOf, stop } from "./jobs.js";
import { reporting, toast } from "./notices.js";
import { saveAll } from "./saving.js";
import { pictureOf, post } from "./server.js";
import { announce, on, refresh, select, store } from "./store.js";

const MOST_PICTURES = 5;

export const startExport = reporting(async (path, body) => {
  await saveAll();
  await post(path, body);
  await refresh();
});

const copy = (text) =>
  navigator.clipboard.writeText(text).then(
    () => toast("Copied."),
    () =>
      toast(
        "This browser does not let the page copy. Select the text, and copy it yourself.",
        true,
      ),
  );

function useAsInput(result, photos) {
  showOnlySource(result.name);
  announce("photos");
  select(photos.map((photo) => photo.id));
  toast(`The selection is now the ${counted(photos.length, "picture")} of ${result.name}.`);
}

function resultCard(result) {
  const photos = store.photos.filter((photo) => photo.made && photo.source === result.name);
  const shown = Math.min(photos.length, MOST_PICTURES);
  const spread = Array.from(
    { length: shown },
    (_, i) => photos[Math.round((i * (photos.length - 1)) / Math.max(shown - 1, 1))],
  );
  const address = `results/${encodeURIComponent(result.name)}`;
  return element(
    "article",
    { className: "card", ariaLabel: result.name },
    element("h3", {}, result.name),
    shown &&
      element(
        "div",
        { className: "pictures" },
        ...spread.map((photo) =>
          element(
            "a",
            { href: pictureOf(photo, 4096), target: "_blank" },
            element("img", { alt: photo.name, src: pictureOf(photo) }),
          ),
        ),
      ),
    result.shows === "animation" &&
      element("img", { className: "animation", alt: "The animation", src: address }),
    element("p", { className: "hint" }, result.message),
    ...result.notes.map((note) => element("p", { className: "warning" }, note)),
    element("code", { tabIndex: 0, title: "This command gives the same files." }, result.command),
    element(
      "div",
      { className: "buttons" },
      result.shows === "report" &&
        element(
          "a",
          { className: "button primary", href: address, target: "_blank" },
          "Open the report",
        ),
      shown && button("Use as input", () => useAsInput(result, photos)),
      button("Copy command", () => copy(result.command)),
    ),
  );
}

function jobCard(job) {
  const card = element(
    "article",
    { className: `card ${job.state}`, ariaLabel: job.title },
    element("h3", {}, job.title),
  );
  if (job.state === "running") card.append(barOf(job));
  else {
    card.append(
      element("p", { role: "alert" }, job.message),
      button("Dismiss", () => stop(job), "link"),
    );
  }
  return card;
}

// Keeps `holder` filled with the jobs and results of one screen, the newest first.
export function showResults(holder, kind, emptyText) {
  let shape;
  on("jobs results", () => {
    const jobs = store.jobs.filter((job) => job.kind === kind);
    const results = store.results.filter((result) => result.kind === kind);
    jobs.forEach(barOf);
    const now = JSON.stringify([
      jobs.map((job) => [job.number, job.state]),
      results,
      store.photos.length,
    ]);
    if (now === shape) return;
    shape = now;
    const cards = [...jobs.map(jobCard).reverse(), ...results.map(resultCard).reverse()];
    holder.replaceChildren(
      ...(cards.length ? cards : [element("p", { className: "hint" }, emptyText())]),
    );
  });
}
