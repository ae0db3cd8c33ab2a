// Starts the page, and shows the screen that the address names.

import { byId } from "./dom.js";
import "./jobs.js";
import * as landmarks from "./landmarks.js";
import * as make from "./make.js";
import * as model from "./model.js";
import * as photos from "./photos.js";
import { resumeSaving } from "./saving.js";
import { refresh, store } from "./store.js";
import "./uploads.js";

const screens = { photos, landmarks, make, model };

// `#make/morph` opens the screen `make` with the detail `morph`.
function route() {
  const [wanted, detail] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(screens, wanted) ? wanted : "photos";
  for (const other in screens) byId(other).hidden = other !== name;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  screens[name].enter(detail);
}

await refresh();
byId("title").textContent = store.project.title;
document.title = `${store.project.title} · facespace studio`;
resumeSaving();
addEventListener("hashchange", route);
route();
