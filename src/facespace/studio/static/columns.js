// The label and the columns of the user's table, as things to filter, sort and group by.

import { on, store } from "./store.js";

export const naturally = new Intl.Collator("en", { numeric: true }).compare;
export const toNumber = (text) => (text ? Number(text.replace(",", ".")) : NaN);
const isBlank = (text) => ["", "na", "nan", "n/a"].includes(text.toLowerCase());

// Each has a name, `of(photo)`, its distinct `values`, and whether they are `numeric`.
export let columns = [];

function describe(name, of) {
  const values = [...new Set(store.photos.map(of))].filter(Boolean).sort(naturally);
  return {
    name,
    of,
    values,
    numeric: values.every((text) => isBlank(text) || Number.isFinite(toNumber(text))),
  };
}

on("listing", () => {
  const headings = new Set(store.photos.flatMap((photo) => Object.keys(photo.row)));
  const table = [...headings].map((name) =>
    describe(name, (photo) => (Object.hasOwn(photo.row, name) ? photo.row[name] : "")),
  );
  const repeated = table.some((column) =>
    store.photos.every((photo) => column.of(photo) === photo.label),
  );
  const label =
    repeated || headings.has("label") ? [] : [describe("label", (photo) => photo.label)];
  columns = [...label, ...table].filter((column) => column.values.length && !namesPhotos(column));
});

const namesPhotos = (column) =>
  !groupsPhotos(column) && store.photos.every((photo) => photo.name.includes(column.of(photo)));

export const groupsPhotos = (column) =>
  column.values.length < store.photos.filter(column.of).length;
