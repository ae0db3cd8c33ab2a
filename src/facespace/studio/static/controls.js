// The controls that a tool describes, as elements. Each reads and writes `values[control.key]`.

import { columns, groupsPhotos } from "./columns.js";
import { button, counted, element, setOptions } from "./dom.js";
import { Grid } from "./grid.js";
import { openDialog } from "./notices.js";
import { pictureOf } from "./server.js";
import { chosen, hasPoints, store } from "./store.js";

const MOST_GROUPS = 60;

export function slider({ label, low, high, step, unit = "%", detail }, value, onInput) {
  const input = element("input", {
    type: "range",
    min: low,
    max: high,
    step,
    value,
    ariaLabel: label,
  });
  const output = element("output", { ariaLive: "off" });
  const write = () => {
    const number = input.valueAsNumber;
    const sign = low < 0 && number > 0 ? "+" : "";
    input.ariaValueText = output.value =
      sign +
      (unit === "%" ? `${Number((100 * number).toFixed(1))}%` : `${number.toFixed(1)} ${unit}`);
  };
  input.oninput = () => {
    write();
    onInput(input.valueAsNumber);
  };
  write();
  return element(
    "label",
    { className: "slider" },
    element("span", { className: "clip" }, label, detail && element("small", {}, detail)),
    output,
    input,
  );
}

function pickPhoto(title, onPick) {
  const holder = element("div", { ariaLabel: "Photos" });
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const dialog = openDialog(title, [search, holder], [["Cancel"]]);
  const grid = new Grid(holder, {
    width: 7,
    isSelected: () => false,
    detail: (photo) => (photo.made ? photo.source : photo.label),
    onPick(photo) {
      dialog.close();
      onPick(photo);
    },
  });
  const photos = [
    ...new Set([...store.photos.filter((photo) => photo.made).reverse(), ...store.photos]),
  ].filter(hasPoints);
  search.oninput = () =>
    grid.show(
      photos.filter((photo) =>
        `${photo.name} ${photo.label} ${photo.source}`
          .toLowerCase()
          .includes(search.value.toLowerCase()),
      ),
    );
  search.oninput();
}

// The sets of faces that can be averaged for a comparison, by key: their title and their photos.
export function faceSets() {
  const own = store.photos.filter((photo) => !photo.made);
  const sets = new Map([["all", ["All photos", () => own]]]);
  if (store.selection.size > 1) sets.set("selection", ["The selection", chosen]);
  for (const column of columns.filter(
    (each) => each.values.length <= (each.numeric ? 8 : MOST_GROUPS) && groupsPhotos(each),
  )) {
    for (const value of column.values) {
      sets.set(JSON.stringify([column.name, value]), [
        `${value} (${column.name})`,
        () => own.filter((photo) => column.of(photo) === value),
      ]);
    }
  }
  return sets;
}

// A value of a `face` or `faces` control is the key of a set, or a photo's id.
export const facesOf = (value, sets) =>
  (sets.get(value)?.[1]() ?? [store.byId.get(value)].filter(Boolean)).filter(hasPoints);

const field = (label, input) =>
  element("label", { className: "field" }, label, Object.assign(input, { ariaLabel: label }));

function menu(label, options, value, onInput) {
  const select = element("select", { oninput: () => onInput(select.value) });
  setOptions(select, options, value);
  return field(label, select);
}

// Each takes the control, its value, and `set(value, rebuild)`.
const BUILDERS = {
  slider: (control, value, set) => slider(control, value, set),
  switch: ({ label }, checked, set) =>
    element(
      "label",
      { className: "switch" },
      element("input", { type: "checkbox", checked, oninput: ({ target }) => set(target.checked) }),
      label,
    ),
  choice: ({ label, options }, value, set) =>
    menu(label, options, value, (picked) => set(picked, true)),
  number: ({ label, low, high }, value, set) =>
    field(
      label,
      element("input", {
        type: "number",
        min: low,
        max: high,
        required: true,
        value,
        oninput: ({ target }) => set(target.valueAsNumber),
      }),
    ),
  text: ({ label, placeholder }, value, set) =>
    field(
      label,
      element("input", { value, placeholder, onchange: ({ target }) => set(target.value.trim()) }),
    ),
  column: ({ label }, value, set) =>
    menu(
      label,
      [["", "No groups"], ...columns.filter(groupsPhotos).map(({ name }) => [name, name])],
      value,
      (picked) => set(picked, true),
    ),
  axis: ({ label }, value, set) =>
    menu(
      label,
      (store.model?.axes ?? []).map(({ name, title }) => [name, title]),
      value,
      set,
    ),
  face({ label }, value, set) {
    const photo = store.byId.get(value);
    const chooser = button(
      "",
      () => pickPhoto(`${label}: choose a face`, ({ id }) => set(id, true)),
      "chooser",
    );
    chooser.append(
      photo ? element("img", { alt: "", src: pictureOf(photo) }) : "",
      element("span", { className: "clip" }, photo?.name ?? "Choose…"),
    );
    return field(label, chooser);
  },
  faces({ label }, value, set) {
    const sets = faceSets();
    const photo = store.byId.get(value);
    const options = [...sets].map(([key, [title]]) => [
      key,
      `${title} · ${counted(facesOf(key, sets).length, "face")}`,
    ]);
    return menu(
      label,
      [...options, ...(photo ? [[value, photo.name]] : []), ["pick", "One face…"]],
      value,
      (picked) => {
        set(picked === "pick" ? value : picked, true);
        if (picked === "pick") pickPhoto(`${label}: choose a face`, ({ id }) => set(id, true));
      },
    );
  },
};

export const applies = (control, values) =>
  !control.when || values[control.when[0]] === control.when[1];

export function buildControls(holder, controls, values, onChange) {
  const build = (control) =>
    Object.assign(
      BUILDERS[control.kind](control, values[control.key], (value, rebuild) => {
        values[control.key] = value;
        if (rebuild) buildControls(holder, controls, values, onChange);
        disableIdle();
        onChange(control.kind === "slider");
      }),
      { id: `control-${control.key}` },
    );
  const shown = controls.filter((control) => applies(control, values));
  const more = shown.filter((control) => control.more);
  const isSet = (key) => values[key] && shown.some((control) => control.key === key);
  const disableIdle = () =>
    shown.forEach(
      ({ key, needs }) =>
        needs.length &&
        (document.getElementById(`control-${key}`).control.disabled = !needs.some(isSet)),
    );
  const focused = holder.querySelector("label:focus-within")?.id;
  const open = Boolean(holder.querySelector("details")?.open);
  holder.replaceChildren(
    ...shown.filter((control) => !control.more).map(build),
    element(
      "details",
      { open },
      element("summary", {}, "More options"),
      element("div", {}, ...more.map(build)),
    ),
  );
  disableIdle();
  if (focused) document.getElementById(focused)?.control.focus();
}
