// The Model screen: fit a model of the selection, explore it, and write the report.

import { slider } from "./controls.js";
import { byId, counted, element, setOptions, showEmpty } from "./dom.js";
import { reporting } from "./notices.js";
import { Preview, figure } from "./preview.js";
import { showResults, startExport } from "./results.js";
import { get } from "./server.js";
import { chosen, hasPoints, isWaiting, on, store } from "./store.js";

// In standard deviations.
const REACH = 3;
const RANDOM_REACH = 2;

const preview = new Preview("api/model/preview", byId("model-note"));
let explored = null;
let scores = {};

const faces = () =>
  chosen()
    .filter(hasPoints)
    .map((photo) => photo.id);
const draw = () => preview.show({ scores }, "The face that the sliders describe");

function showSliders(newScores) {
  scores = newScores;
  byId("axes").replaceChildren(
    ...Object.entries(Object.groupBy(store.model.axes, (axis) => axis.group)).map(([group, axes]) =>
      element(
        "fieldset",
        {},
        element("legend", {}, group),
        ...axes.flatMap(({ name, title, detail, about, warning }) => [
          slider(
            { label: title, detail, low: -REACH, high: REACH, step: 0.1, unit: "SD" },
            scores[name] ?? 0,
            (value) => {
              scores[name] = value;
              draw();
            },
          ),
          about && element("p", { className: "hint" }, about),
          warning && element("p", { className: "hint warning" }, warning),
        ]),
      ),
    ),
  );
  draw();
}

function normal() {
  const value = Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  return Math.abs(value) < RANDOM_REACH ? Math.round(value * 10) / 10 : normal();
}

function show() {
  const { model } = store;
  const count = faces().length;
  const fitting = store.jobs.some(
    (job) => job.state === "running" && job.title.startsWith("model"),
  );
  const waiting = chosen().some(isWaiting);
  Object.assign(byId("fit"), {
    textContent: waiting ? "Waiting for landmarks…" : `Fit on ${counted(count, "face")}`,
    disabled: count < 2 || fitting || waiting,
    className: model ? "" : "primary",
  });
  byId("report").disabled = count < 2 || waiting;
  byId("fit-about").textContent = model
    ? `The sliders show ${model.name}. Its axes also work under Make, in Transform.`
    : "A model learns the main ways in which these faces differ.";
  for (const id of ["model-stage", "model-note", "model-actions", "axes"]) byId(id).hidden = !model;
  byId("no-model").hidden = Boolean(model);
  if (!model) {
    if (fitting) {
      showEmpty(byId("no-model"), "Fitting the model…", "The sliders appear when it is ready.");
    } else {
      showEmpty(
        byId("no-model"),
        "No model yet",
        count < 2
          ? "Select at least two photos that have landmarks."
          : "Fit one on the left. Then move a face along its axes, and make new faces.",
      );
    }
  } else if (model.name !== explored) {
    explored = model.name;
    byId("model-stage").replaceChildren(
      figure("The mean face", `api/model/mean?name=${model.name}`),
      preview.figure,
    );
    showSliders({});
  }
}

export const enter = reporting(async () => {
  show();
  const traits = await get("model/traits");
  setOptions(byId("trait"), [["", "None"], ...traits.map((name) => [name, name])]);
  byId("trait-row").hidden = !traits.length;
});

on("photos selection jobs results", () => byId("model").hidden || show());
byId("fit").onclick = () =>
  startExport("model/fit", { faces: faces(), trait: byId("trait").value });
byId("report").onclick = () => startExport("model/report", { faces: faces() });
byId("export-face").onclick = () => startExport("model/face", { scores });
byId("reset").onclick = () => showSliders({});
byId("random").onclick = () =>
  showSliders(
    Object.fromEntries(
      store.model.axes.map(({ name, group }) => [name, group === "Traits" ? 0 : normal()]),
    ),
  );
showResults(byId("model-results"), "model", () => "");
