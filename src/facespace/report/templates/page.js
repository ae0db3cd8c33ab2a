// Enlarges pictures and charts, and marks the section in view among the contents.
const dialog = document.querySelector("dialog");
const [stage, description] = dialog.children;
const steppers = dialog.querySelectorAll("button[value]");
let pictures = [], current = 0;

function show(index) {
  current = (index + pictures.length) % pictures.length;
  const picture = pictures[current];
  stage.replaceChildren(picture.cloneNode(true));
  description.textContent = picture.alt ?? "";
}

function enlarge(figure, picture) {
  pictures = [...figure.querySelectorAll(".picture img, .plot svg")];
  for (const button of steppers) button.hidden = pictures.length < 2;
  show(Math.max(0, pictures.indexOf(picture)));
  dialog.showModal();
}

for (const button of document.querySelectorAll(".enlarge")) button.hidden = false;
document.querySelector("main").addEventListener("click", ({ target }) => {
  if (target.matches(".enlarge, .picture img")) enlarge(target.closest("figure"), target);
});
dialog.addEventListener("click", ({ target }) => {
  if (target.value) show(current + Number(target.value));
  else if (target === dialog) dialog.close();
});
dialog.addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && pictures.length > 1) show(current + step);
});

const links = document.querySelectorAll("nav ol > li > a");
const inView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const link = [...links].find(({ hash }) => hash === `#${target.id}`);
    link.ariaCurrent = isIntersecting ? "location" : null;
  }
}, { rootMargin: "-20% 0px -79%" });
for (const { hash } of links) inView.observe(document.querySelector(hash));

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
});
