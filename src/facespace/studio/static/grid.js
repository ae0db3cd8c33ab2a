// Photos in a scrolling grid. Only the cells in view exist, so thousands stay smooth.

import { element, oncePerFrame } from "./dom.js";
import { pictureOf } from "./server.js";
import { STATUS_NAMES, statusOf } from "./store.js";

let grids = 0;
const markLoaded = ({ target, type }) => target.classList.toggle("unreadable", type === "error");

export class Grid {
  // Sizes are in rem. Without `rowHeight` the cells are square pictures above a caption.
  constructor(
    holder,
    {
      isSelected,
      onPick,
      onOpen,
      detail = (photo) => photo.label,
      width = 8.5,
      rowHeight,
      gap = 0.65,
    },
  ) {
    Object.assign(this, { holder, isSelected, onPick, detail, width, rowHeight, gap });
    Object.assign(this, { photos: [], cells: new Map(), active: 0, prefix: `grid${grids++}-` });
    this.sheet = holder.appendChild(element("div", { role: "none" }));
    this.redraw = oncePerFrame(() => this.draw());
    holder.classList.add("grid");
    Object.assign(holder, { role: "listbox", tabIndex: 0, onscroll: this.redraw });
    holder.onclick = (event) => this.withCell(event, (index) => this.pick(index, event));
    holder.ondblclick = (event) => this.withCell(event, (index) => onOpen?.(this.photos[index]));
    holder.onkeydown = (event) => this.key(event);
    new ResizeObserver(this.redraw).observe(holder);
  }

  show(photos) {
    this.photos = photos;
    this.active = Math.max(0, Math.min(this.active, photos.length - 1));
    this.redraw();
  }

  withCell({ target }, action) {
    const index = target.closest(".cell")?.index;
    if (this.photos[index]) action(index);
  }

  pick(index, event) {
    const range = this.photos.slice(Math.min(index, this.active), Math.max(index, this.active) + 1);
    this.active = index;
    this.onPick(this.photos[index], event.shiftKey ? range : null);
  }

  key(event) {
    const { columns } = this.layout();
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (!this.photos.length) return;
    if (step) this.reveal(Math.max(0, Math.min(this.active + step, this.photos.length - 1)));
    else if (event.key === " " || event.key === "Enter") this.pick(this.active, event);
    else return;
    event.preventDefault();
  }

  reveal(index) {
    const { columns, height, gap } = this.layout();
    const top = Math.floor(index / columns) * (height + gap);
    this.active = index;
    this.draw();
    this.holder.scrollTop = Math.min(
      top,
      Math.max(this.holder.scrollTop, top + height + 2 * gap - this.holder.clientHeight),
    );
  }

  layout() {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const gap = this.gap * rem;
    const room = this.holder.clientWidth - gap;
    const columns = this.rowHeight ? 1 : Math.max(1, Math.floor(room / (this.width * rem + gap)));
    const width = Math.floor(room / columns - gap);
    return {
      columns,
      width,
      gap,
      height: Math.round(this.rowHeight ? this.rowHeight * rem : width + 2.9 * rem),
    };
  }

  draw() {
    const { holder, photos } = this;
    const { columns, width, height, gap } = this.layout();
    const pitch = height + gap;
    if (!holder.clientHeight) return;
    this.sheet.style.height = `${Math.ceil(photos.length / columns) * pitch + gap}px`;
    const first = Math.max(0, Math.floor(holder.scrollTop / pitch) - 1) * columns;
    const end = Math.min(
      photos.length,
      (Math.ceil((holder.scrollTop + holder.clientHeight) / pitch) + 1) * columns,
    );
    const old = this.cells;
    this.cells = new Map();
    for (let index = first; index < end; index++) {
      const photo = photos[index];
      const cell = old.get(photo.id) ?? this.sheet.appendChild(this.newCell(photo));
      old.delete(photo.id);
      this.cells.set(photo.id, cell);
      const translate = `${Math.round(gap + (index % columns) * (width + gap))}px ${Math.round(gap + Math.floor(index / columns) * pitch)}px`;
      Object.assign(cell.style, { width: `${width}px`, height: `${height}px`, translate });
      this.fill(cell, photo, index);
    }
    for (const cell of old.values()) {
      cell.firstChild.removeAttribute("src"); // Stops a picture that is still loading.
      cell.remove();
    }
    holder.ariaActiveDescendantElement = this.cells.get(photos[this.active]?.id) ?? null;
  }

  newCell(photo) {
    const caption = element(
      "div",
      {},
      element("span", { className: "clip" }, photo.name),
      element("small", { className: "clip" }, element("span"), element("span")),
    );
    return element(
      "div",
      { className: "cell", role: "option", id: this.prefix + photo.id },
      element("img", { alt: "", draggable: false, onerror: markLoaded, onload: markLoaded }),
      caption,
    );
  }

  fill(cell, photo, index) {
    const status = statusOf(photo);
    const detail = this.detail(photo);
    const picture = pictureOf(photo);
    Object.assign(cell, {
      index,
      ariaSelected: this.isSelected(photo),
      ariaPosInSet: index + 1,
      ariaSetSize: this.photos.length,
    });
    cell.classList.toggle("active", index === this.active);
    cell.title = [photo.name, photo.doubt?.reason, photo.problem].filter(Boolean).join("\n");
    if (cell.firstChild.getAttribute("src") !== picture) cell.firstChild.src = picture;
    const [badge, extra] = cell.querySelector("small").children;
    const text = detail ? ` · ${detail}` : "";
    if (badge.className !== `status ${status}`) {
      Object.assign(badge, { className: `status ${status}`, textContent: STATUS_NAMES[status] });
    }
    if (extra.textContent !== text) extra.textContent = text;
  }
}
