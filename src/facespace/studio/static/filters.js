// The filters beside the grid.

import { columns, groupsPhotos, toNumber } from "./columns.js";
import { byId, element } from "./dom.js";
import { STATUS_NAMES, statusOf, store } from "./store.js";

const MOST_BOXES = 8;

// By facet: a set of ticked values, or a range [low, high].
const settings = new Map();
let facets = [];
let counters = [];

const STATUS = {
  key: "status",
  name: "Landmarks",
  of: statusOf,
  values: Object.keys(STATUS_NAMES),
  names: STATUS_NAMES,
};

function passes(photo, facet) {
  const setting = settings.get(facet.key);
  // Results join the photos only when asked for, or an average would take in the last export.
  if (facet.key === "source" && !setting?.size) return !photo.made;
  if (setting instanceof Set) return !setting.size || setting.has(facet.of(photo));
  if (!setting || setting.every(Number.isNaN)) return true;
  const value = toNumber(facet.of(photo));
  return Number.isFinite(value) && !(value < setting[0]) && !(value > setting[1]);
}

export function filtered() {
  const text = byId("search").value.trim().toLowerCase();
  const mentions = (photo) =>
    [photo.name, photo.label, ...Object.values(photo.row)].some((value) =>
      value.toLowerCase().includes(text),
    );
  return store.photos.filter(
    (photo) => facets.every((facet) => passes(photo, facet)) && (!text || mentions(photo)),
  );
}

export function clearFilters() {
  settings.clear();
  byId("search").value = "";
  buildFilters();
}

export function showOnlySource(source) {
  clearFilters();
  settings.set("source", new Set([source]));
  buildFilters();
}

function boxes(facet) {
  const ticked = settings.get(facet.key) ?? new Set();
  return facet.values.map((value) => {
    const box = element("input", { type: "checkbox", checked: ticked.has(value) });
    const count = element("small");
    box.oninput = () => {
      ticked[box.checked ? "add" : "delete"](value);
      settings.set(facet.key, ticked);
    };
    const name = element(
      "span",
      { className: facet.names ? `status ${value}` : "clip" },
      facet.names?.[value] ?? value,
    );
    const row = element("label", { className: "switch" }, box, name, count);
    counters.push({ facet, value, row, box, count });
    return row;
  });
}

function range(facet) {
  const numbers = facet.values
    .map(toNumber)
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const ends = [
    ["lowest", numbers[0]],
    ["highest", numbers.at(-1)],
  ].map(([name, placeholder], i) =>
    element("input", {
      type: "number",
      step: "any",
      placeholder,
      ariaLabel: `${facet.name}, ${name}`,
      valueAsNumber: settings.get(facet.key)?.[i] ?? NaN,
      oninput: () =>
        settings.set(
          facet.key,
          ends.map((end) => end.valueAsNumber),
        ),
    }),
  );
  return [element("div", { className: "range" }, ends[0], "to", ends[1])];
}

function menu(facet) {
  const select = element(
    "select",
    { ariaLabel: facet.name },
    new Option("All", ""),
    ...facet.values.map((value) => new Option(value, value)),
  );
  select.value = [...(settings.get(facet.key) ?? [""])][0] ?? "";
  select.oninput = () => settings.set(facet.key, new Set(select.value ? [select.value] : []));
  return [select];
}

function kindOf(facet) {
  if (facet.values.length <= MOST_BOXES || facet.key === "source") return boxes;
  return facet.numeric ? range : menu;
}

export function buildFilters() {
  const sources = [...new Set(store.photos.map((photo) => photo.source))];
  const source = { key: "source", name: "Folder", of: (photo) => photo.source, values: sources };
  const useful = columns.filter((column) => groupsPhotos(column) || column.numeric);
  facets = [
    STATUS,
    ...(sources.length > 1 || store.photos[0]?.made ? [source] : []),
    ...useful.map((column) => ({ ...column, key: `column ${column.name}` })),
  ];
  counters = [];
  byId("facets").replaceChildren(
    ...facets.map((facet) => {
      const kind = kindOf(facet);
      if (settings.get(facet.key) instanceof Set === (kind === range)) settings.delete(facet.key);
      return element(
        "fieldset",
        {},
        element("legend", { className: "clip" }, facet.name),
        ...kind(facet),
      );
    }),
  );
}

// The photos of the folders in view, before any other filter.
export function inFolders() {
  const source = facets.find((facet) => facet.key === "source");
  return source ? store.photos.filter((photo) => passes(photo, source)) : store.photos;
}

export function countFilters(among) {
  for (const { facet, value, row, box, count } of counters) {
    const total = (facet.key === "source" ? store.photos : among).reduce(
      (sum, photo) => sum + (facet.of(photo) === value),
      0,
    );
    count.textContent = total.toLocaleString("en");
    row.hidden = !total && !box.checked;
  }
  byId("facets").hidden = !store.photos.length;
}
