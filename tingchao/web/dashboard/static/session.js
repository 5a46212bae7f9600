// When a session has ended, asks for the token over the page, so that what was typed there is kept.
let interrupted = null;

/** `retry` is what the reader was doing. Returns whether the page has a way to ask. */
export function askToSignIn(retry) {
  const dialog = document.getElementById("sign-in-dialog");
  interrupted = retry ?? (dialog?.open ? interrupted : null);
  if (dialog && !dialog.open) dialog.showModal();
  return Boolean(dialog);
}

export function resume() {
  const retry = interrupted;
  interrupted = null;
  retry?.();
}
