// @ts-check

/**
 * Marks the lines that match the one under the pointer. A click brings them level with it.
 * @param {HTMLElement} listing
 */
function linkLines(listing) {
  /** @param {Event} event */
  const lineOf = (event) => /** @type {HTMLElement} */ (event.target).closest("div");
  /**
   * @param {HTMLElement | null} line
   * @returns {HTMLElement[]}
   */
  const matching = (line) => Array.from(listing.querySelectorAll(`[data-link="${line?.dataset.link}"]`));

  listing.addEventListener("mouseover", (event) => {
    for (const line of listing.querySelectorAll(".linked")) line.classList.remove("linked");
    for (const line of matching(lineOf(event))) line.classList.add("linked");
  });
  listing.addEventListener("click", (event) => {
    const line = lineOf(event);
    const other = matching(line).find((match) => match.parentElement !== line?.parentElement);
    if (line && other) {
      other.parentElement?.scrollBy(0, other.getBoundingClientRect().top - line.getBoundingClientRect().top);
    }
  });
}

/**
 * Shows one fault at a time, with both sides opened at its line.
 * @param {HTMLElement} listing
 */
function followFaults(listing) {
  const buttons = Array.from(listing.querySelectorAll("button"));
  /** @param {number} fault */
  const show = (fault) => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", String(index === fault)));
    for (const note of listing.querySelectorAll("i")) note.hidden = note.dataset.fault !== String(fault);
    for (const side of listing.querySelectorAll("pre")) {
      const line = side.querySelector("i.origin:not([hidden])")?.parentElement;
      if (line) side.scrollTop = line.offsetTop - side.clientHeight / 4;
    }
  };

  buttons.forEach((button, index) => button.addEventListener("click", () => show(index)));
  show(0);
}

for (const listing of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".listing"))) {
  linkLines(listing);
  followFaults(listing);
}
