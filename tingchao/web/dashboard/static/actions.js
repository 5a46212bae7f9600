// Sends changes to the API. A form or a button names its request, as in data-send="PATCH /api/topics/7".
// `data-done` says what happened, and `data-undo` is the dataset of a button that takes it back.
// `data-replaces` is the question to ask if the request would replace something of the same name.
import { show } from "./navigation.js";
import { complain, offerUndo, phrase, tell } from "./notice.js";
import { OWN_HEADERS } from "./page.js";
import { askToSignIn, resume } from "./session.js";

const busy = new WeakSet();

async function send(source, form) {
  const { send: request, body, confirm: question, done, undo, then, replaces } = source.dataset;
  if (busy.has(source) || (question && !confirm(question))) return;
  const picker = form?.querySelector("select[data-picks]");
  const picked = picker?.selectedOptions[0];
  // A picker's choice fills {topic} or {story}: with its id in an address, and with its label in a notice.
  const ids = picked ? { [picker.dataset.picks]: picked.value } : {};
  const names = { ...JSON.parse(source.dataset.names ?? "{}"), ...(picked && { [picker.dataset.picks]: picked.dataset.label }) };
  const [method, url] = filled(request, ids).split(" ");
  const token = form?.querySelector("[data-bearer]")?.value.trim();
  const headers = { "Content-Type": "application/json", ...OWN_HEADERS, ...(token && { Authorization: `Bearer ${token}` }) };
  busy.add(source);
  document.body.ariaBusy = "true";
  try {
    const ask = (address) => fetch(address, { method, headers, body: form && method !== "DELETE" ? JSON.stringify(fieldsOf(form)) : body });
    let response = await ask(replaces ? `${url}&replace=false` : url);
    if (replaces && response.status === 409 && confirm(replaces)) response = await ask(url);
    if (response.status === 401 && token) return complain(form, source.dataset.unauthorised);
    if (response.status === 401 && form && askToSignIn(() => send(source, form))) return;
    if (!response.ok && response.status !== 401) return complain(form, phrase("refused") + (await response.json()).detail);
    form?.closest("dialog")?.close();
    if ("resumes" in source.dataset) return form.reset(), resume();
    const survivor = response.ok && "thenOpensTopic" in source.dataset && `/topics/${(await response.json()).id}`;
    await show(survivor || then || location, { entry: survivor || then ? "push" : "replace" });
    if (!done || !response.ok) return;
    if (!undo) return tell("done", filled(done, names));
    const reverse = JSON.parse(undo);
    offerUndo(filled(done, names), { ...reverse, send: filled(reverse.send, ids), names: JSON.stringify(names) });
  } catch {
    complain(form, phrase("unreachable"));
  } finally {
    busy.delete(source);
    document.body.ariaBusy = null;
  }
}

const filled = (text, values) => text.replace(/\{(topic|story)\}/g, (place, name) => values[name] ?? place);

function fieldsOf(form) {
  const fields = {};
  for (const field of form.querySelectorAll(":is(input, select, textarea)[name]:not([data-unsent])")) {
    if (field.type === "checkbox") (fields[field.name] ??= []).push(...(field.checked ? [field.value] : []));
    else fields[field.name] = field.type === "number" && !field.value ? null : field.value;
  }
  return fields;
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
