// Building the page. Text only ever enters as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const button = (text, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, text);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Options are [value, text]. The choice is kept if it is still there.
export function setOptions(select, options, chosen = select.value) {
  const same =
    options.length === select.length &&
    options.every(([value, text], i) => select[i].value === value && select[i].text === text);
  if (!same) select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

// What a screen says when it has nothing to show.
export function showEmpty(holder, title, text, action) {
  holder.hidden = false;
  if (holder.firstChild?.textContent === title && holder.children[1].textContent === text) return;
  holder.replaceChildren(element("h2", {}, title), element("p", {}, text), action ?? "");
}

// A function that runs `draw` once before the next frame, however often it is called.
export function oncePerFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}

// A canvas's context, cleared, in CSS pixels at the screen's own resolution.
export function clearedContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
