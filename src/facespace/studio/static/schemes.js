// Making a new landmark scheme by clicking, choosing among schemes, and learning a finder.

import { byId, counted, element, setOptions } from "./dom.js";
import { openDialog, reporting } from "./notices.js";
import { saveAll } from "./saving.js";
import { post } from "./server.js";
import { Sheet } from "./sheet.js";
import { on, refresh, statusOf, store } from "./store.js";

// A sheet that is not saved until the scheme is finished.
export function newDraft(sheet, onChange) {
  const draft = new Sheet(sheet.id, { size: sheet.file.size, points: [], lines: [] }, onChange);
  byId("draft-join").checked = false;
  return Object.assign(draft, { draft: true, joining: false });
}

export function addPoint(draft, place) {
  const index = draft.points.length;
  const last = draft.lines.at(-1);
  const join = byId("draft-join").checked;
  const goesOn = draft.joining && last && !last[0] && last[1].at(-1) === index - 1;
  draft.place(index, place);
  if (join) {
    draft.lines = goesOn
      ? draft.lines.with(-1, [false, [...last[1], index]])
      : [...draft.lines, [false, [index]]];
  }
  draft.joining = join;
  draft.selected = new Set([index]);
}

export const canCloseLine = (draft) =>
  draft.lines.at(-1)?.[0] === false && draft.lines.at(-1)[1].length > 2;

export function closeLine(draft) {
  draft.change(draft.points);
  draft.lines = draft.lines.with(-1, [true, draft.lines.at(-1)[1]]);
}

export async function finishDraft({ id, points, lines }) {
  await saveAll();
  await post("schemes", {
    name: byId("draft-name").value,
    id,
    points,
    lines: lines.filter(([, indices]) => indices.length > 1),
  });
}

on("photos", () => {
  const { scheme, schemes } = store.project;
  setOptions(
    byId("scheme"),
    [["", "Given or found"], ...schemes.map((name) => [name, name])],
    scheme,
  );
  byId("scheme-row").hidden = !schemes.length;
});

byId("scheme").onchange = reporting(async ({ target }) => {
  const name = target.value;
  target.value = store.project.scheme;
  await saveAll();
  await post("schemes/use", { name });
  await refresh();
});

byId("learn").onclick = reporting(async () => {
  await saveAll();
  await refresh();
  const own = store.photos.filter((photo) => !photo.made);
  const count = (...kinds) => own.filter((photo) => kinds.includes(photo.status)).length;
  const corrected = count("corrected");
  const given = count("given");
  const untouched = count("found", "none", "waiting");
  const fewest = store.project.fewest_to_learn;
  const box = element("input", { type: "checkbox" });
  const plan = element("p");
  const start = reporting(() => post("learn", { replace_given: box.checked }).then(refresh));
  const dialog = openDialog(
    "Learn from your corrections",
    [
      plan,
      given &&
        element(
          "label",
          { className: "switch" },
          box,
          `Also place anew the given points of ${counted(given, "photo")}. Their original files are kept.`,
        ),
    ],
    [["Cancel"], ["Learn and apply", start]],
  );
  box.oninput = () => {
    const examples =
      corrected + (box.checked ? 0 : own.filter((photo) => statusOf(photo) === "given").length);
    const targets = untouched + (box.checked ? given : 0);
    plan.textContent =
      examples < fewest
        ? `Learning needs ${fewest} photos with good points, and you have ${examples}. Correct more photos, or accept them with “Looks right”.`
        : `A finder learns from the corrected${box.checked || !given ? "" : " and given"} points of ${counted(examples, "photo")}, and places the points on ${counted(targets, "untouched photo")}. Corrected points stay as they are.`;
    dialog.querySelector(".primary").disabled = examples < fewest;
  };
  box.oninput();
});
