// One line at the foot of the window, which screen readers announce.
const notice = document.getElementById("notice");
const SECONDS = { done: 6, refusal: 15 };
let timer;

export const phrase = (name) => document.getElementById("page").dataset[name];

/** `kind` is "done" or "refusal", which leave by themselves, or "undoable", "busy" or "trouble", which stay until they are withdrawn. */
export function tell(kind, text, ...buttons) {
  clearTimeout(timer);
  notice.className = kind;
  notice.replaceChildren(Object.assign(document.createElement("span"), { textContent: text }), ...buttons);
  if (kind in SECONDS) timer = setTimeout(() => withdraw(kind), 1000 * SECONDS[kind]);
}

/** `request` is the dataset of the Undo button. It takes the focus, since the control that was used may be gone. */
export function offerUndo(text, request) {
  const [undo, close] = ["undo", "close"].map((name) => Object.assign(document.createElement("button"), { textContent: phrase(name) }));
  Object.assign(undo.dataset, request);
  close.addEventListener("click", () => withdraw("undoable"));
  tell("undoable", text, undo, close);
  undo.focus({ preventScroll: true });
}

/** Beside the form's own buttons, if it has a place for that. */
export function complain(form, text) {
  const problem = form?.querySelector(".problem");
  if (problem) problem.textContent = text;
  else tell("refusal", text);
}

export function withdraw(...kinds) {
  if (kinds.includes(notice.className)) notice.className = notice.textContent = "";
}

document.addEventListener("keydown", (event) => event.key === "Escape" && withdraw("undoable"));
