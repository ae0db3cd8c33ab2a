// One photo's points while they are edited, with their history. A missing point is null.

export class Sheet {
  // `file` is what the server says of the landmark file: points, lines, size, version and so on.
  constructor(id, file, onChange) {
    Object.assign(this, {
      id,
      onChange,
      past: [],
      future: [],
      selected: new Set(),
      pinned: new Set(),
      state: "",
    });
    this.adopt(file);
  }

  adopt(file) {
    this.file = file;
    // `settled` are the points before the moves that the others have not followed yet.
    this.points = this.settled = file.points;
    this.lines = file.lines;
    this.selected = new Set([...this.selected].filter((index) => index < file.points.length));
  }

  snapshot() {
    return { points: this.points, settled: this.settled, lines: this.lines, pinned: this.pinned };
  }

  // Arrays of points are never changed in place, so a snapshot costs nothing.
  // `pins` are the points that the user placed, which the shape model must leave alone.
  change(points, pins = [], before = this.snapshot()) {
    this.past.push(before);
    this.future = [];
    this.points = points;
    this.pinned = new Set([...this.pinned, ...pins]);
    this.onChange(this);
  }

  shifted(from, [dx, dy]) {
    const rounded = (value) => Math.round(value * 100) / 100;
    return from.map((point, index) =>
      point && this.selected.has(index) ? [rounded(point[0] + dx), rounded(point[1] + dy)] : point,
    );
  }

  place(index, point) {
    this.change(
      this.points.toSpliced(
        index,
        1,
        point.map((value) => Math.round(value * 100) / 100),
      ),
      [index],
    );
  }

  markMissing() {
    this.change(
      this.points.map((point, index) => (this.selected.has(index) ? null : point)),
      this.selected,
    );
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.snapshot());
    Object.assign(this, from.pop());
    this.selected = new Set([...this.selected].filter((index) => index < this.points.length));
    this.onChange(this);
  }

  undo() {
    this.travel(this.past, this.future);
  }

  redo() {
    this.travel(this.future, this.past);
  }

  get placed() {
    return this.points.filter(Boolean).length;
  }

  // The points in doubt that the user has not moved yet.
  get doubted() {
    return (this.doubt?.points ?? []).filter((index) => !this.pinned.has(index));
  }

  get canFollow() {
    const moved =
      this.points !== this.settled && [...this.pinned].some((index) => this.points[index]);
    return moved && this.placed > 2 && this.pinned.size < this.points.length;
  }

  // The one selected point, if it waits to be placed.
  get wanted() {
    const [index] = this.selected;
    return this.selected.size === 1 && !this.points[index] ? index : null;
  }

  selectNextMissing() {
    const index = this.points.findIndex((point, each) => !point && !this.pinned.has(each));
    if (index >= 0) this.selected = new Set([index]);
  }
}
