// A picture that the server draws. While it draws one, only the newest request waits.

import { element } from "./dom.js";
import { request } from "./server.js";

const QUICK_MS = 55;
const REST_MS = 200;
const SLOW_MS = 250;

export const figure = (caption, src) =>
  element(
    "figure",
    {},
    element("img", { alt: "", src }),
    element("figcaption", { className: "clip" }, caption),
  );

export class Preview {
  // `note` is the element for what the server remarks on a picture.
  constructor(path, note) {
    Object.assign(this, { path, note, waiting: null, busy: false, turn: 0, fullMs: 0 });
    this.image = element("img", { alt: "The preview" });
    this.problem = element("p", { className: "problem", role: "alert", hidden: true });
    this.caption = element("figcaption", { className: "clip" });
    this.figure = element("figure", { className: "made" }, this.image, this.problem, this.caption);
  }

  // `moving` says that a slider is on its way, so a quick picture will do until it rests.
  async show(body, caption, moving = false) {
    this.waiting = { body, caption, quick: moving && this.fullMs > QUICK_MS };
    this.turn++;
    if (this.busy) return;
    this.figure.ariaBusy = this.busy = true;
    while (this.waiting) {
      const next = this.waiting;
      const turn = this.turn;
      const timer = setTimeout(() => this.figure.classList.add("slow"), SLOW_MS);
      this.waiting = null;
      await this.fetch(next.body, next.quick)
        .then((picture) => this.put(picture))
        .catch((error) => this.fail(error.message));
      this.caption.textContent = next.caption;
      clearTimeout(timer);
      this.figure.classList.remove("slow");
      if (next.quick) setTimeout(() => this.sharpen(next.body, turn), REST_MS);
    }
    this.figure.ariaBusy = this.busy = false;
  }

  // A new move does not wait for this.
  async sharpen(body, turn) {
    const picture = turn === this.turn && (await this.fetch(body, false).catch(() => null));
    if (picture && turn === this.turn) this.put(picture).catch(() => {});
  }

  async fetch(body, quick) {
    const start = performance.now();
    const response = await request("POST", this.path, { ...body, quick });
    const blob = await response.blob();
    if (!quick) this.fullMs = performance.now() - start;
    return { blob, notes: decodeURIComponent(response.headers.get("Notes") ?? "") };
  }

  async put({ blob, notes }) {
    const old = this.image.src;
    this.image.src = URL.createObjectURL(blob);
    await this.image.decode();
    URL.revokeObjectURL(old);
    this.image.classList.toggle("transparent", blob.type === "image/png");
    this.problem.hidden = true;
    this.note.textContent = notes;
  }

  fail(message) {
    Object.assign(this.problem, { hidden: false, textContent: message });
    this.note.textContent = "";
  }
}
