"use strict";
const form = document.querySelector(".filter");
const cases = [...document.querySelectorAll(".case")];

function applyFilter() {
  const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = form.elements.outcome.value;
  let shown = 0;
  for (const item of cases) {
    const text = `${item.dataset.words.toLowerCase()} `;
    const found = words.every((word) => text.includes(word.startsWith("store:") ? `${word} ` : word));
    item.hidden = !found || (outcome !== "" && item.dataset.outcome !== outcome);
    shown += item.hidden ? 0 : 1;
  }
  form.querySelector("output").textContent = `${shown} of ${cases.length}`;
}

function search(words) {
  form.elements.words.value = words;
  form.elements.outcome.value = "";
  applyFilter();
}

function draw(item) {
  const waiting = item.querySelector(".body > noscript");
  if (waiting) waiting.outerHTML = waiting.textContent;
}

function reveal(hash) {
  const item = cases.find(({ id }) => id === decodeURIComponent(hash.slice(1)));
  if (!item) return;
  if (item.hidden) search("");
  draw(item);
  item.open = true;
  item.scrollIntoView();
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  else if (target.matches("[data-search]")) search(target.dataset.search);
  else if (target.matches("a[href^='#']")) reveal(target.hash);
});
document.addEventListener("toggle", ({ target }) => draw(target), true);
addEventListener("hashchange", () => reveal(location.hash));
if (form) {
  form.addEventListener("input", applyFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  applyFilter();
}
reveal(location.hash);
