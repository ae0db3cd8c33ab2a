// Telling the user: banners that stay, toasts that pass, and dialogs.

import { button, byId, element } from "./dom.js";

const banners = new Map();

export function showBanner(key, title, text, ...buttons) {
  if (banners.get(key)?.firstChild.textContent === `${title} ${text}`) return;
  hideBanner(key);
  const message = element("p", {}, element("strong", {}, title), ` ${text}`);
  banners.set(
    key,
    byId("banners").appendChild(element("div", { className: "banner" }, message, ...buttons)),
  );
}

export function hideBanner(key) {
  banners.get(key)?.remove();
  banners.delete(key);
}

export function toast(text, wrong = false) {
  const toasts = byId("toasts");
  const made = element(
    "div",
    { className: wrong ? "toast wrong" : "toast" },
    text,
    button("Close", () => made.remove(), "link"),
  );
  toasts.append(made);
  if (toasts.children.length > 3) toasts.firstChild.remove();
  // Long enough to read slowly.
  if (!wrong) setTimeout(() => made.remove(), 3000 + 100 * text.length);
}

// A handler whose failure is shown.
export const reporting =
  (action) =>
  async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      if (error.status === undefined) throw error;
      toast(error.message, true);
    }
  };

// Buttons are [text, action]. The last one is the main one, if it has an action.
export function openDialog(title, content, buttons = [["Close"]]) {
  const row = buttons.map(([text, action]) =>
    button(
      text,
      () => {
        dialog.close();
        action?.();
      },
      action ? "primary" : "",
    ),
  );
  const dialog = element(
    "dialog",
    { ariaLabel: title, onclose: () => dialog.remove() },
    element("h2", {}, title),
    ...content,
    element("div", { className: "actions" }, ...row),
  );
  document.body.appendChild(dialog).showModal();
  return dialog;
}

export function listFiles(title, files) {
  const rows = files.map(([name, reason]) =>
    element("tr", {}, element("th", {}, name), element("td", {}, reason)),
  );
  openDialog(title, [element("table", {}, ...rows.slice(0, 1000))]);
}
