// One line at the foot of the window, which screen readers announce.
const notice = document.getElementById("notice");
let timer;

export const phrase = (name) => document.getElementById("page").dataset[name];

/** `kind` is "done", which leaves by itself, or "busy" or "trouble", which stay until they are withdrawn. */
export function tell(kind, text) {
  clearTimeout(timer);
  notice.className = kind;
  notice.textContent = text;
  if (kind === "done") timer = setTimeout(() => withdraw("done"), 6000);
}

export function withdraw(...kinds) {
  if (kinds.includes(notice.className)) notice.className = notice.textContent = "";
}
