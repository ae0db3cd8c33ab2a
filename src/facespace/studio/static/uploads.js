// Adding files by dropping or choosing them.

import { byId, counted } from "./dom.js";
import { showUpload } from "./jobs.js";
import { listFiles, reporting, toast } from "./notices.js";
import { post, put } from "./server.js";
import { refresh, store } from "./store.js";

// The files in a dropped file or folder, as [name, file].
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!batch.length) return files;
    for (const each of batch) files.push(...(await filesIn(each)));
  }
}

const add = reporting(async (files) => {
  const refused = [];
  for (const [index, [name, file]] of files.entries()) {
    showUpload(index, files.length);
    await put(`uploads?name=${encodeURIComponent(name)}`, file).catch((error) =>
      refused.push([name, error.message]),
    );
  }
  showUpload(0, 0);
  if (refused.length) listFiles(`${counted(refused.length, "file")} not added`, refused);
  if (refused.length === files.length) return;
  location.hash = "photos";
  await post("reload");
  await refresh();
  toast(`Copied ${counted(files.length - refused.length, "file")} to ${store.project.added}.`);
});

const named = (files) => [...files].map((file) => [file.name, file]);
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

byId("add").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  add(named(target.files));
  target.value = "";
};
addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  byId("drop").hidden = false;
});
addEventListener("dragleave", (event) => event.relatedTarget || (byId("drop").hidden = true));
addEventListener("drop", async (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  byId("drop").hidden = true;
  const entries = [...event.dataTransfer.items]
    .map((item) => item.webkitGetAsEntry())
    .filter(Boolean);
  add(
    entries.length
      ? (await Promise.all(entries.map(filesIn))).flat()
      : named(event.dataTransfer.files),
  );
});
