"use strict";
const form = document.querySelector(".filter");
const cases = [...document.querySelectorAll(".case")];
const rows = [...document.querySelectorAll(".grid tbody tr")];

function applyFilter() {
  const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = form.elements.outcome.value;
  const profile = form.elements.profile?.value ?? "";
  for (const item of [...cases, ...rows]) {
    const text = `${item.dataset.words.toLowerCase()} `;
    const found = words.every((word) => text.includes(word.startsWith("store:") ? `${word} ` : word));
    item.hidden = !found || (outcome !== "" && item.dataset.outcome !== outcome);
    item.hidden ||= profile !== "" && item.dataset.profile !== profile;
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector("tbody tr:not([hidden])");
  }
  const counted = cases.length ? cases : rows;
  form.querySelector("output").textContent = `${counted.filter(({ hidden }) => !hidden).length} of ${counted.length}`;
}

function search(words) {
  form.reset();
  form.elements.words.value = words;
  applyFilter();
}

async function unpack(item) {
  if (item.querySelector(".body")) return;
  const place = cases.indexOf(item);
  const pack = [...document.querySelectorAll("[data-first]")].findLast(({ dataset }) => dataset.first <= place);
  const bytes = Uint8Array.from(atob(pack.textContent), (letter) => letter.charCodeAt(0));
  const bodies = document.createElement("template");
  bodies.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  item.replaceChildren(item.firstChild, bodies.content.children[place - pack.dataset.first]);
}

function reveal(hash) {
  const item = cases.find(({ id }) => id === decodeURIComponent(hash.slice(1)));
  if (!item) return;
  if (item.hidden) search("");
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
document.addEventListener("toggle", ({ target }) => target.matches(".case") && unpack(target), true);
addEventListener("hashchange", () => reveal(location.hash));
if (form) {
  form.addEventListener("input", applyFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  applyFilter();
}
reveal(location.hash);
