// The Make screen: choose a tool, watch its preview, and export.

import { columns } from "./columns.js";
import { applies, buildControls, faceSets, facesOf } from "./controls.js";
import { button, byId, counted, element, showEmpty } from "./dom.js";
import { reporting } from "./notices.js";
import { Preview, figure } from "./preview.js";
import { showResults, startExport } from "./results.js";
import { get, pictureOf } from "./server.js";
import { chosen, hasPoints, isWaiting, on, store } from "./store.js";

const MOST_IN_STRIP = 60;
const SIDE = 768;

const preview = new Preview("api/preview", byId("preview-note"));
const valuesByTool = new Map();
// `faces` are the chosen photos that have points, and `shown` is the one in the preview.
let tools;
let tool;
let values;
let faces = [];
let shown;
let pair = "";
let asked = "";

const usesFaces = () => !tool.controls.some((control) => control.kind === "face");

// Settings that name photos, groups or axes start from what is there now.
function suggest() {
  const sets = faceSets();
  const groups = [...sets.keys()].filter((key) => key.startsWith("["));
  const everyone = [
    ...new Set([
      ...chosen().filter((photo) => hasPoints(photo) || isWaiting(photo)),
      ...store.photos.filter(hasPoints),
    ]),
  ].map((photo) => photo.id);
  const newPair = !usesFaces() && pair !== [...store.selection].join();
  tool.controls
    .filter(({ kind }) => kind === "face")
    .forEach(({ key }, index) => {
      if (newPair || !store.byId.has(values[key])) values[key] = everyone[index];
    });
  if (!usesFaces()) pair = [...store.selection].join();
  tool.controls
    .filter(({ kind }) => kind === "faces")
    .forEach(({ key }, index, ends) => {
      if (!facesOf(values[key], sets).length) {
        values[key] =
          ends.length === 1 ? "all" : (groups[index] ?? ["all", everyone.at(-1)][index]);
      }
    });
  for (const { key, kind } of tool.controls) {
    if (kind === "axis" && !store.model?.axes.some((axis) => axis.name === values[key])) {
      values[key] = store.model?.axes[0].name ?? "";
    }
    if (kind === "column" && !columns.some((column) => column.name === values[key])) {
      values[key] = "";
    }
  }
}

function order() {
  const sets = faceSets();
  const ids = (photos) => photos.map((photo) => photo.id);
  const given = tool.controls
    .filter((control) => applies(control, values))
    .map(({ key, kind }) => [
      key,
      kind.startsWith("face") ? ids(facesOf(values[key], sets)) : values[key],
    ]);
  return {
    tool: tool.name,
    faces: usesFaces() ? ids(faces) : [],
    shown: shown.id,
    values: Object.fromEntries(given),
  };
}

function exportText() {
  if (values.format === "gif") return "Export the animation";
  let count = values.steps ?? faces.length;
  if (tool.name === "average") {
    const column = columns.find(({ name }) => name === values.by);
    count = column ? new Set(faces.map(column.of).filter(Boolean)).size : 1;
  }
  return `Export ${counted(count || 0, "picture")}`;
}

function update(moving = false) {
  const ends = usesFaces()
    ? [shown]
    : tool.controls
        .filter(({ kind }) => kind === "face")
        .map(({ key }) => store.byId.get(values[key]) ?? shown);
  const stage = byId("comparison");
  const key = ends.map((photo) => pictureOf(photo)).join();
  if (stage.dataset.ends !== key) {
    const figures = ends.map((photo) => figure(photo.name, pictureOf(photo, SIDE)));
    stage.replaceChildren(
      usesFaces() ? figures[0] : element("div", { className: "ends" }, ...figures),
      preview.figure,
    );
    stage.dataset.ends = key;
  }
  // An export must not quietly leave out faces whose points are on their way.
  const waiting = (usesFaces() ? store.photos : ends).some(isWaiting);
  byId("export").disabled = waiting;
  byId("export").textContent = waiting ? "Waiting for landmarks…" : exportText();
  const body = order();
  const now = JSON.stringify([
    body,
    [...ends, ...faces].map((photo) => photo.version),
    waiting,
    store.model?.name,
  ]);
  if (now !== asked) preview.show(body, tool.result, moving);
  asked = now;
}

function showStrip() {
  const all = chosen();
  const left = all.length - faces.length;
  byId("strip-row").hidden = !usesFaces();
  byId("strip-title").replaceChildren(
    `${store.selection.size ? "Selected" : "Nothing is selected, so all shown are used"}: ${counted(faces.length, "face")}${left ? `, and ${left} without points left out` : ""}. `,
    element("a", { href: "#photos", className: "link" }, "Change"),
  );
  byId("strip").replaceChildren(
    ...faces.slice(0, MOST_IN_STRIP).map((photo) => {
      const thumbnail = button(
        element("img", { alt: photo.name, src: pictureOf(photo), loading: "lazy" }),
        () => {
          shown = photo;
          for (const other of byId("strip").children) other.ariaPressed = other === thumbnail;
          update();
        },
      );
      return Object.assign(thumbnail, { ariaPressed: photo === shown, title: photo.name });
    }),
  );
}

function show() {
  faces = chosen().filter(hasPoints);
  if (!faces.includes(shown)) shown = faces[0];
  for (const id of ["comparison", "preview-note", "strip-row", "tool-controls"]) {
    byId(id).hidden = !shown;
  }
  byId("nothing-to-make").hidden = Boolean(shown);
  byId("export").disabled = !shown;
  byId("tool-about").textContent = tool.about;
  for (const each of byId("tools").children) each.ariaPressed = each.value === tool.name;
  if (!shown) {
    const waiting = chosen().some(isWaiting);
    byId("export").textContent = "Export";
    if (waiting) {
      showEmpty(
        byId("nothing-to-make"),
        "Finding the landmarks…",
        "The preview appears as soon as the first face is ready.",
      );
    } else {
      showEmpty(
        byId("nothing-to-make"),
        "No faces to work on",
        "Select photos that have landmarks.",
        element("a", { className: "button primary", href: "#photos" }, "Go to Photos"),
      );
    }
    return;
  }
  suggest();
  buildControls(byId("tool-controls"), tool.controls, values, update);
  showStrip();
  update();
}

export const enter = reporting(async (name) => {
  if (!tools) {
    tools = await get("tools");
    byId("tools").replaceChildren(
      ...tools.map((each) =>
        Object.assign(
          button(each.title, () => (location.hash = `make/${each.name}`)),
          { value: each.name },
        ),
      ),
    );
  }
  tool = tools.find((each) => each.name === name) ?? tool ?? tools[0];
  if (!valuesByTool.has(tool)) {
    valuesByTool.set(
      tool,
      Object.fromEntries(tool.controls.map((control) => [control.key, control.default])),
    );
  }
  values = valuesByTool.get(tool);
  show();
});

// While landmarks arrive, the controls are rebuilt only when nobody is using them.
const visible = () => tool && !byId("make").hidden;
on("selection", () => visible() && show());
on("photos", () => {
  if (!visible()) return;
  const now = chosen().filter(hasPoints);
  if (
    !shown ||
    !now.includes(shown) ||
    (now.length !== faces.length && !byId("tool-controls").matches(":hover, :focus-within"))
  ) {
    return show();
  }
  if (now.length !== faces.length) {
    faces = now;
    showStrip();
  }
  update();
});

byId("export").onclick = () => {
  if (
    [...byId("tool-controls").querySelectorAll("input")].every((input) => input.reportValidity())
  ) {
    startExport("exports", order());
  }
};
showResults(
  byId("exports"),
  "make",
  () =>
    `Full-size files go to ${store.project.output}, in a new folder each time. Each export shows the command that gives the same files.`,
);
