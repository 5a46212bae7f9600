// One line at the foot of the window, which screen readers announce.
const notice = document.getElementById("notice");
let timer;

export const phrase = (name) => document.getElementById("page").dataset[name];

/** `kind` is "done", which leaves by itself, or "undoable", "busy" or "trouble", which stay until they are withdrawn. */
export function tell(kind, text, ...buttons) {
  clearTimeout(timer);
  notice.className = kind;
  notice.replaceChildren(Object.assign(document.createElement("span"), { textContent: text }), ...buttons);
  if (kind === "done") timer = setTimeout(() => withdraw("done"), 6000);
}

/** `request` is the dataset of the Undo button. It takes the focus, since the control that was used may be gone. */
export function offerUndo(text, request) {
  const [undo, close] = ["undo", "close"].map((name) => Object.assign(document.createElement("button"), { textContent: phrase(name) }));
  Object.assign(undo.dataset, request);
  close.addEventListener("click", () => withdraw("undoable"));
  tell("undoable", text, undo, close);
  undo.focus({ preventScroll: true });
}

export function withdraw(...kinds) {
  if (kinds.includes(notice.className)) notice.className = notice.textContent = "";
}

document.addEventListener("keydown", (event) => event.key === "Escape" && withdraw("undoable"));
