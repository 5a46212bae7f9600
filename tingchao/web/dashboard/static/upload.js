// Sends a file that was chosen or dropped, and opens the page on which it is checked.
import { show } from "./navigation.js";
import { phrase, tell, withdraw } from "./notice.js";
import { OWN_HEADERS } from "./page.js";
import { askToSignIn } from "./session.js";

/** Unlike fetch, XMLHttpRequest tells how far an upload has come. */
function send(file) {
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json", onloadend: () => resolve(request) });
    request.upload.onprogress = ({ loaded, total }) => tell("busy", `${phrase("uploading")} ${file.name} ${Math.floor((100 * loaded) / total)}%`);
    request.open("POST", `/uploads?${new URLSearchParams({ name: file.name })}`);
    for (const header of Object.entries(OWN_HEADERS)) request.setRequestHeader(...header);
    request.send(file);
  });
}

/** Several files wait in the list, each to be checked. */
async function upload(files) {
  let address;
  for (const [place, file] of files.entries()) {
    const { status, response } = await send(file);
    withdraw("busy");
    if (status === 401 && askToSignIn(() => upload(files.slice(place)))) return;
    if (status !== 200) return tell("refusal", response ? phrase("refused") + response.detail : phrase("unreachable"));
    address = response.address;
  }
  if (address) show(files.length > 1 ? "/imports" : address);
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  upload([...target.files]);
  target.value = "";
});

// A file may be dropped on any page. A browser would otherwise leave the dashboard to show it.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") upload([...event.dataTransfer.files]);
  });
}
