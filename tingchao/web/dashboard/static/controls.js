// What controls do beyond HTML's own behaviour: the time slider, dialogs, menus and the pickers of topics and stories.
import { phrase } from "./notice.js";

const TYPING_MS = 500;
const suggested = new WeakMap();
let timer;

function afterPause(action, milliseconds = TYPING_MS) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

/** Times are the server's local ones, so they are reckoned as if in UTC, whatever the browser's zone. */
function followSlider(slider) {
  const moment = new Date(Date.parse(`${slider.dataset.from}Z`) + slider.value * 1000).toISOString().slice(0, 16);
  slider.form.elements.at.value = moment;
  slider.ariaValueText = moment.replace("T", " ");
}

function leaveSlider(slider) {
  followSlider(slider);
  const at = slider.form.elements.at;
  at.disabled = slider.value === slider.max && "endsNow" in slider.dataset; // so the address names no moment
  slider.form.requestSubmit();
  at.disabled = false;
}

/** The list's own options come back when the field is emptied. */
async function offerChoices(field) {
  const [words, list] = [field.value.trim(), document.getElementById(field.dataset.fills)];
  if (!suggested.has(list)) suggested.set(list, [...list.options]);
  list.selectedIndex = -1;
  if (!words) return list.replaceChildren(...suggested.get(list).map((option) => option.cloneNode(true)));
  const path = list.dataset.picks === "story" ? "/api/stories" : "/api/topics";
  const fetched = (url) => fetch(url).then((response) => (response.ok ? response.json() : []));
  const byId = /^\d+$/.test(words) ? [fetched(`${path}/${words}`)] : [];
  const found = await Promise.all([...byId, fetched(`${path}?${new URLSearchParams({ q: words, limit: 50 })}`)]).catch(() => null);
  if (field.value.trim() !== words) return;
  const [key, value] = field.dataset.except.split("=");
  const options = (found ?? []).flat().filter((one) => String(one[key]) !== value).map((one) => {
    const mark = one.muted ? phrase("muted") : one.state === "ended" && phrase("ended");
    const option = new Option(`${one.label} (${one.posts})${mark ? ` · ${mark}` : ""}`, one.id);
    Object.assign(option.dataset, { label: one.label }, one.muted && { warns: "" });
    return option;
  });
  const nothing = Object.assign(new Option(phrase(found ? "nothingFound" : "unreachable"), ""), { disabled: true });
  list.replaceChildren(...(options.length ? options : [nothing]));
}

/** Nothing is left of an earlier visit. A picker may begin with a word to look for, which typing replaces. */
function openDialog(dialog) {
  const field = dialog.querySelector("[data-fills]");
  dialog.querySelector("form").reset();
  dialog.querySelector(".problem").textContent = "";
  dialog.showModal();
  if (!field) return;
  field.select();
  offerChoices(field);
}

/** Once a form has as many boxes ticked as it can take, the others cannot be. */
function limitTicks(form) {
  const boxes = [...form.elements].filter((field) => field.type === "checkbox");
  const isFull = boxes.filter((box) => box.checked).length >= form.dataset.mostTicked;
  for (const box of boxes) box.disabled = isFull && !box.checked;
}

const limitAllTicks = () => document.querySelectorAll("[data-most-ticked]").forEach(limitTicks);
document.addEventListener("pagechange", limitAllTicks);
limitAllTicks();

document.addEventListener("input", ({ target }) => {
  if (target.id === "slider") followSlider(target);
  if (target.dataset.fills) afterPause(() => offerChoices(target), 200);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "slider") leaveSlider(target);
  if (target.form?.dataset.mostTicked) limitTicks(target.form);
  if (!("submits" in target.dataset)) return;
  // A date field changes with each digit.
  if (target.type !== "datetime-local") target.form.requestSubmit();
  else afterPause(() => target.isConnected && target.validity.valid && target.form.requestSubmit(), 2 * TYPING_MS);
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) openDialog(document.getElementById(opener.dataset.opens));
  target.closest("[data-closes]")?.closest("dialog").close();
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.fills) {
    event.preventDefault(); // it searches; only a button commits
    if (!event.isComposing) afterPause(() => offerChoices(event.target), 0);
  }
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    (document.getElementById("search") ?? document.getElementById("quick-search"))?.focus();
  }
});
