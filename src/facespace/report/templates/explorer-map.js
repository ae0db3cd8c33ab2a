// The faces on two chosen axes. The pointer picks the nearest dot, so a finger need not be exact.

const control = (name) => document.getElementById(`explorer-${name}`);
function describe({ name, label, held_out }) {
  const notes = [label, held_out && "held out"].filter(Boolean);
  return notes.length ? `${name} (${notes.join(", ")})` : name;
}

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(control("map").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

class FaceMap {
  static WIDTH = 420;
  static HEIGHT = 340;
  static MARGIN = 38;
  static REACH = 24;
  static ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  constructor(data, axes, onPick) {
    Object.assign(this, { data, axes, svg: control("map"), pointed: -1 });
    axes.forEach((axis, index) => {
      for (const name of ["x", "y"]) if (axis.slider && axis.rank) control(name).add(new Option(axis.name, index));
    });
    control("x").value = data.image[0].axis;
    control("y").value = axes[data.image[0].axis + 1]?.rank ? data.image[0].axis + 1 : 0;
    data.colorings.forEach((coloring, index) => control("color").add(new Option(coloring.name, index)));
    for (const name of ["x", "y", "color"]) control(name).onchange = () => this.plot();

    const pick = (index) => {
      this.point(index);
      if (index >= 0) onPick(index);
    };
    this.svg.onpointermove = (event) => this.point(this.under(event));
    this.svg.onpointerleave = this.svg.onblur = () => this.point(-1);
    // A browser moves a tap's click toward what it takes for the target, so the press gives the place.
    this.svg.onpointerdown = (event) => (this.pressed = this.under(event));
    this.svg.onclick = () => pick(this.pressed);
    this.svg.onkeydown = (event) => {
      if (event.key in FaceMap.ARROWS) this.point(this.toward(FaceMap.ARROWS[event.key]));
      else if (event.key === "Enter" || event.key === " ") pick(this.pointed);
      else if (event.key === "Escape") this.point(-1);
      else return;
      event.preventDefault();
    };
    this.plot();
  }

  plot() {
    const { WIDTH, HEIGHT, MARGIN } = FaceMap, { svg, data } = this;
    [this.across, this.up] = ["x", "y"].map((name) => Number(control(name).value));
    const [wide, high] = [this.across, this.up].map((index) => this.axes[index].reach);
    const x = (score) => MARGIN + (WIDTH - MARGIN - 12) * (score + wide) / (2 * wide);
    const y = (score) => 12 + (HEIGHT - MARGIN - 12) * (high - score) / (2 * high);
    this.place = (scores) => [x(scores[this.across]), y(scores[this.up])];
    this.places = data.faces.map((face) => this.place(face.scores));

    svg.replaceChildren();
    addShape(svg, "path", { d: `M${x(-wide)} ${y(0)}H${x(wide)}M${x(0)} ${y(-high)}V${y(high)}` });
    for (const share of [-1, -0.5, 0, 0.5, 1]) {
      addShape(svg, "text", { x: x(share * wide), y: HEIGHT - MARGIN + 14 }, share * wide);
      addShape(svg, "text", { x: MARGIN - 11, y: y(share * high) + 4 }, share * high);
    }
    const title = (index) => `${this.axes[index].name}, in standard deviations`;
    addShape(svg, "text", { x: x(0), y: HEIGHT - 7 }, title(this.across));
    addShape(svg, "text", { transform: `translate(13 ${y(0)}) rotate(-90)` }, title(this.up));

    const { groups, codes } = data.colorings[control("color").value];
    const paint = (code) => ({ class: `c${code}`, color: groups[code].color });
    this.places.forEach(([cx, cy], index) => {
      const dot = addShape(svg, "circle", { cx, cy, r: 3.2, ...paint(codes[index]) });
      dot.classList.toggle("held-out", data.faces[index].held_out);
    });
    control("legend").replaceChildren();
    for (const [code, group] of groups.length > 1 && groups.length <= data.most_keys ? groups.entries() : []) {
      const item = control("legend").appendChild(document.createElement("li"));
      const swatch = addShape(item, "svg", { viewBox: "0 0 24 12" });
      addShape(swatch, "circle", { cx: 18, cy: 6, r: 5, fill: "currentColor", ...paint(code) });
      item.append(group.name);
    }
    this.halo = addShape(svg, "circle", { class: "ring", r: 0 });
    this.marker = addShape(svg, "circle", { class: "ring", r: 8 });
    this.point(-1);
    if (this.scores) this.mark(this.scores);
  }

  // Ring the place of the face on the canvas.
  mark(scores) {
    this.scores = scores;
    this.move(this.marker, this.place(scores));
  }

  move(circle, [x, y]) {
    circle.setAttribute("cx", x);
    circle.setAttribute("cy", y);
  }

  // The face with the least cost below `limit`, or -1.
  cheapest(cost, limit) {
    const costs = this.places.map(cost), least = Math.min(...costs);
    return least < limit ? costs.indexOf(least) : -1;
  }

  under(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return this.cheapest(([x, y]) => Math.hypot(x - at.x, y - at.y), FaceMap.REACH);
  }

  toward([right, down]) {
    const [fromX, fromY] = this.places[this.pointed] ?? this.place(this.scores);
    const next = this.cheapest(([x, y]) => {
      const ahead = (x - fromX) * right + (y - fromY) * down;
      const aside = Math.abs((x - fromX) * down - (y - fromY) * right);
      return ahead > 0 ? ahead + 2 * aside : Infinity;
    }, Infinity);
    return next < 0 ? this.pointed : next;
  }

  // Show a face's thumbnail beside its dot, on the side that has room.
  point(index) {
    const tip = control("tip"), face = this.data.faces[index];
    this.pointed = index;
    tip.hidden = !face;
    this.halo.setAttribute("r", face ? 5 : 0);
    if (!face) return;
    this.move(this.halo, this.places[index]);
    tip.firstChild.src = face.thumbnail;
    tip.lastChild.textContent = describe(face);
    const x = this.places[index][0] / FaceMap.WIDTH, y = this.places[index][1] / FaceMap.HEIGHT;
    tip.style.left = `${100 * x}%`;
    tip.style.top = `${100 * y}%`;
    tip.style.translate = `${x < 0.5 ? "12px" : "calc(-100% - 12px)"} ${-100 * y}%`;
  }
}
