// Sends changes to the API. A form or a button names its request, as in data-send="PATCH /api/topics/7".
import { show } from "./navigation.js";
import { phrase, tell } from "./notice.js";

const busy = new WeakSet();

async function send(source, form) {
  const { send: request, body, confirm: question, done, then } = source.dataset;
  if (busy.has(source) || (question && !confirm(question))) return;
  const [method, url] = request.split(" ");
  const token = form?.querySelector("[data-bearer]")?.value.trim();
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const problem = form?.querySelector(".problem");
  const complain = (text) => (problem ? (problem.textContent = text) : tell("trouble", text));
  busy.add(source);
  document.body.ariaBusy = "true";
  try {
    const response = await fetch(url, { method, headers, body: form ? JSON.stringify(fieldsOf(form)) : body });
    if (response.status === 401 && token) return complain(source.dataset.unauthorised);
    if (!response.ok && response.status !== 401) return complain(phrase("refused") + (await causeOf(response)));
    form?.closest("dialog")?.close();
    const survivor = response.ok && "thenOpensTopic" in source.dataset && `/topics/${(await response.json()).id}`;
    await show(survivor || then || location, { entry: survivor || then ? "push" : "replace" });
    if (done && response.ok) tell("done", done);
  } catch {
    complain(phrase("unreachable"));
  } finally {
    busy.delete(source);
    document.body.ariaBusy = null;
  }
}

function fieldsOf(form) {
  const fields = {};
  for (const field of form.querySelectorAll("input[name], select[name], textarea[name]")) {
    if (field.type === "checkbox") (fields[field.name] ??= []).push(...(field.checked ? [field.value] : []));
    else fields[field.name] = field.type === "number" && !field.value ? null : field.value;
  }
  return fields;
}

async function causeOf(response) {
  const { detail } = await response.json();
  return Array.isArray(detail) ? detail.map(({ loc, msg }) => `${loc.slice(1).join(".")}: ${msg}`).join("; ") : detail;
}

document.addEventListener("submit", (event) => {
  const source = [event.submitter, event.target].find((element) => element?.dataset.send);
  if (!source) return;
  event.preventDefault();
  send(source, event.target);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-send]");
  if (button && !button.form) send(button, null);
});
