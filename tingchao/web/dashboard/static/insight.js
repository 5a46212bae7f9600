// Fills in the parts of a page that take a moment to work out. The server has escaped what it sends.

async function fill(place) {
  const { fetches: address, failed } = place.dataset;
  delete place.dataset.fetches;
  try {
    const response = await fetch(address);
    if (!response.ok) throw new Error(`Status ${response.status}`);
    place.innerHTML = await response.text();
  } catch {
    place.firstElementChild.textContent = failed;
  }
}

const fillAll = () => document.querySelectorAll("[data-fetches]").forEach(fill);

document.addEventListener("pagechange", fillAll);
fillAll();
