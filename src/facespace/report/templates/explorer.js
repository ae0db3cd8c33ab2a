// The sliders and buttons, and the one state they share: a score for each axis, k, and the picked face.

const data = JSON.parse(control("data").textContent);
const { axes } = data;
const face = await Face.load(data, control("face"));
const map = new FaceMap(data, axes, load);
const k = control("k");
const sliders = new Map();
const storageKey = `explorer ${location.pathname} ${data.faces[0].scores}`;
let state;

const withTraits = (scores) => axes.map((_, axis) => scores[axis] ?? 0);
const isUsed = (axis) => axis.rank <= k.valueAsNumber;
const usedScores = () => state.scores.map((score, index) => (isUsed(axes[index]) ? score : 0));

function caption() {
  const picked = data.faces[state.picked], count = k.valueAsNumber;
  if (!usedScores().some(Boolean)) {
    if (state.scores.some(Boolean) && !count) return "The mean face, because k is 0.";
    return count < k.max ? "The mean face is the same for every k. Pick a face." : "The mean face.";
  }
  if (!picked) return state.random ? "A random face." : "A face made with the sliders.";
  if (state.changed) return `Changed from ${describe(picked)}.`;
  return `${describe(picked)}, as the model sees it${count < k.max ? ` with k = ${count}` : ""}.`;
}

function redraw() {
  const used = usedScores(), picked = data.faces[state.picked];
  face.draw([...data.shape, ...data.image].map((part) => used[part.axis]));
  map.mark(used);
  k.nextSibling.textContent = k.value;
  for (const [index, slider] of sliders) {
    slider.value = state.scores[index];
    slider.disabled = !isUsed(axes[index]);
    slider.nextSibling.textContent = state.scores[index].toFixed(2).replace("-0.00", "0.00");
  }
  if (control("status").textContent !== caption()) control("status").textContent = caption();
  control("pick").value = picked ? state.picked : "";
  control("photo").hidden = !picked;
  if (picked) control("photo").src = picked.thumbnail;
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify({ ...state, k: k.value })));
}

// A browser may forbid storage. The face is then only lost on a reload.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function show(newState) {
  state = newState;
  if (!k.valueAsNumber) k.value = k.max;
  redraw();
}

function load(index) {
  show({ scores: withTraits(data.faces[index].scores), picked: index });
}

function reset() {
  k.value = k.max;
  show({ scores: axes.map(() => 0) });
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A finger that lands on a slider may be about to scroll. It counts once it lifts or moves sideways.
function onSlide(slider, apply) {
  let touch = null;
  const settle = () => {
    touch = null;
    apply();
  };
  slider.onpointerdown = (event) => {
    touch = event.pointerType === "touch" ? { x: event.clientX, y: event.clientY, value: slider.value } : null;
  };
  slider.onpointermove = ({ clientX, clientY }) => {
    if (touch && Math.abs(clientX - touch.x) > Math.max(6, Math.abs(clientY - touch.y))) settle();
  };
  slider.onpointerup = () => touch && settle();
  slider.onpointercancel = () => {
    if (touch) [touch.scrolls, slider.value] = [true, touch.value];
  };
  slider.onkeydown = () => (touch = null);
  slider.addEventListener("touchend", () => setTimeout(() => (touch = null)), { passive: true });
  slider.oninput = () => (touch ? touch.scrolls && (slider.value = touch.value) : apply());
}

function addSlider(group, axis, index) {
  const row = add(group, "label", { className: "slider" });
  add(add(row, "span", { textContent: axis.name }), "small", { textContent: axis.share ?? "" });
  const slider = add(row, "input", { type: "range", min: -axis.reach, max: axis.reach, step: 0.05 });
  add(row, "span", { ariaHidden: "true" });
  if (axis.note) add(group, "p", { className: "note", textContent: axis.note });
  onSlide(slider, () => {
    state.scores[index] = slider.valueAsNumber;
    Object.assign(state, { changed: true, random: false });
    redraw();
  });
  sliders.set(index, slider);
}

function download(name, href) {
  Object.assign(document.createElement("a"), { download: name, href }).click();
}

// A trait moves the face along the model's axes, so the table needs only those.
function scoreTable() {
  const values = data.columns.map(() => 0);
  usedScores().forEach((score, index) => {
    for (const [column, amount] of axes[index].moves) values[column] += score * amount;
  });
  const kept = [...values.keys()].filter((column) => !column || values[column]);
  const rows = [["file", ...kept.map((column) => data.columns[column])], ["face", ...kept.map((column) => +values[column].toFixed(4))]];
  return rows.map((row) => `${row.join(",")}\r\n`).join("");
}

for (const title of new Set(axes.map((axis) => axis.group))) {
  const group = add(control("sliders"), "fieldset");
  add(group, "legend", { textContent: title });
  axes.forEach((axis, index) => axis.slider && axis.group === title && addSlider(group, axis, index));
}
data.faces.forEach((one, index) => control("pick").add(new Option(describe(one), index)));
control("face").parentNode.style.setProperty("--aspect", data.width / data.height);
control("face").classList.toggle("coarse", data.coarse);
k.max = Math.max(...axes.map((axis) => axis.rank));

onSlide(k, redraw);
control("pick").onchange = ({ target }) => (target.value ? load(Number(target.value)) : reset());
control("reset").onclick = reset;
control("random").onclick = () => {
  data.random.push(data.random.shift());
  show({ scores: withTraits(data.random[0]), random: true });
};
control("save").onclick = () => download("face.png", control("face").toDataURL());
control("scores").onclick = () => download("scores.csv", `data:text/csv,${encodeURIComponent(scoreTable())}`);

state = withStorage((storage) => JSON.parse(storage.getItem(storageKey)));
if (state?.scores.length === axes.length) {
  k.value = state.k;
  redraw();
} else {
  reset();
}
document.querySelector(".explorer").hidden = false;
