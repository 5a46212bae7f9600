// What controls do beyond HTML's own behaviour: the time slider, dialogs, menus and the topic picker.

const TYPING_MS = 500;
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

async function offerTopics(field) {
  const words = field.value.trim();
  const fetched = (url) => fetch(url).then((response) => (response.ok ? response.json() : []));
  const byId = /^\d+$/.test(words) ? [fetched(`/api/topics/${words}`)] : [];
  const found = await Promise.all([...byId, fetched(`/api/topics?${new URLSearchParams({ q: words, limit: 20 })}`)]);
  if (field.value.trim() !== words) return;
  const others = found.flat().filter((topic) => String(topic.id) !== field.dataset.except);
  const options = others.map((topic) => new Option(`${topic.label} (${topic.posts})`, topic.id));
  document.getElementById(field.dataset.fills).replaceChildren(...options);
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "slider") followSlider(target);
  if (target.dataset.fills) afterPause(() => offerTopics(target), 200);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "slider") leaveSlider(target);
  if (!("submits" in target.dataset)) return;
  // A date field changes with each digit.
  if (target.type !== "datetime-local") target.form.requestSubmit();
  else afterPause(() => target.isConnected && !target.validity.badInput && target.form.requestSubmit(), 2 * TYPING_MS);
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
  if (!target.closest(".menu")) document.querySelector(".menu[open]")?.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    (document.getElementById("search") ?? document.getElementById("quick-search"))?.focus();
  }
});
