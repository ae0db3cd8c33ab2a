// The sliders and buttons, and the one state they share: a score for each axis, and k.

const data = JSON.parse(control("data").textContent);
const axes = [...data.shape, ...data.image];
const rank = (index) => (index < data.shape.length ? index : index - data.shape.length) + 1;
const face = await Face.load(data, control("face"));
const map = new FaceMap(data, axes, load);
const k = control("k");
const sliders = new Map();
let scores;

function redraw() {
  const used = scores.map((score, index) => (rank(index) <= k.valueAsNumber ? score : 0));
  face.draw(used);
  map.mark(used);
  k.nextSibling.textContent = k.value;
  for (const [index, slider] of sliders) {
    slider.value = scores[index];
    slider.nextSibling.textContent = scores[index].toFixed(2);
    slider.parentNode.classList.toggle("unused", rank(index) > k.valueAsNumber);
  }
}

function announce(status, picked = "") {
  if (control("status").textContent !== status) control("status").textContent = status;
  control("pick").value = picked;
}

function show(newScores, status, picked) {
  scores = newScores;
  announce(status, picked);
  redraw();
}

function load(index) {
  show([...data.faces[index].scores], `${describe(data.faces[index])}, as the model sees it`, index);
}

function reset() {
  k.value = k.max;
  show(axes.map(() => 0), "The mean face");
}

function normal() {
  const value = Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  return Math.abs(value) < 2.5 ? value : normal();
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addSlider(group, axis, index) {
  const row = add(group, "label", { className: "slider" });
  add(add(row, "span", { textContent: axis.name }), "small", { textContent: axis.share });
  const slider = add(row, "input", { type: "range", min: -axis.reach, max: axis.reach, step: 0.05 });
  add(row, "span", { ariaHidden: "true" });
  slider.oninput = () => {
    scores[index] = slider.valueAsNumber;
    k.value = Math.max(k.valueAsNumber, rank(index));
    announce("A face made with the sliders");
    redraw();
  };
  sliders.set(index, slider);
}

for (const [title, members] of [["Shape", data.shape], [data.mesh ? "Appearance" : "Eigenfaces", data.image]]) {
  if (!members.length) continue;
  const group = add(control("sliders"), "fieldset");
  add(group, "legend", { textContent: title });
  for (const axis of members) if (axis.slider) addSlider(group, axis, axes.indexOf(axis));
}
data.faces.forEach((one, index) => control("pick").add(new Option(describe(one), index)));
control("face").classList.toggle("coarse", data.coarse);
k.max = Math.max(data.shape.length, data.image.length);

// The mean looks the same at every k, so moving k brings in a real face.
k.oninput = () => (scores.some(Boolean) ? redraw() : load(0));
control("pick").onchange = ({ target }) => (target.value ? load(Number(target.value)) : reset());
control("reset").onclick = reset;
control("random").onclick = () => {
  if (!k.valueAsNumber) k.value = k.max;
  show(axes.map(normal), "A random face");
};
control("save").onclick = () => {
  Object.assign(document.createElement("a"), { download: "face.png", href: control("face").toDataURL() }).click();
};
reset();
document.querySelector(".explorer").hidden = false;
