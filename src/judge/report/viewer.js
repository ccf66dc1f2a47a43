// @ts-check

/** For each texel: upstream's channels, the port's, and the error. */
const WORDS = 9;

/**
 * The reverse of `values` in pictures.rs.
 * @param {string} base64
 */
async function decodeValues(base64) {
  const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
  const planes = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const bytes = new Uint8Array(planes);
  const words = new Uint32Array(bytes.length / 4);
  const texels = words.length / WORDS;
  bytes.forEach((byte, at) => {
    const plane = Math.floor(at / texels);
    words[(at % texels) * WORDS + (plane >> 2)] |= byte << (8 * (plane % 4));
  });
  for (let first = 0; first < words.length; first += WORDS) {
    for (let channel = 0; channel < 4; channel++) words[first + 4 + channel] ^= words[first + channel];
  }
  return new Float32Array(words.buffer);
}

/**
 * @param {Element} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {HTMLElement[]} */ (Array.from(parent.querySelectorAll(selector)));
}

/** One frame's three pictures, each with a zoom on the same texel. */
class Comparison {
  /** @param {HTMLElement} article */
  constructor(article) {
    const numbers = (/** @type {string} */ key) => String(article.dataset[key]).split(" ").map(Number);
    this.article = article;
    this.size = numbers("size");
    this.corner = numbers("corner");
    this.step = numbers("step")[0];
    this.start = numbers("start");
    this.texel = this.start;
    this.isPinned = false;
    this.values = decodeValues(String(article.dataset.values));
    article.style.setProperty("--width", String(this.size[0]));
    article.style.setProperty("--height", String(this.size[1]));
    for (const figure of all(article, "figure")) {
      const [pane, zoom] = all(figure, ".pane, .zoom");
      zoom.append(...all(pane, "img").map((picture) => picture.cloneNode()));
      this.listen(pane);
    }
    all(article, ".back")[0].addEventListener("click", () => this.move(this.start, false));
    this.move(this.start, false);
  }

  /** @param {HTMLElement} pane */
  listen(pane) {
    const under = (/** @type {MouseEvent} */ event) => {
      const box = pane.getBoundingClientRect();
      const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
      return shares.map((share, axis) => Math.floor(share * this.size[axis]));
    };
    pane.addEventListener("pointermove", (event) => this.isPinned || this.move(under(event), false));
    pane.addEventListener("pointerleave", () => this.isPinned || this.move(this.start, false));
    pane.addEventListener("click", (event) => {
      const texel = under(event);
      this.move(texel, !this.isPinned || String(texel) !== String(this.texel));
    });
    pane.addEventListener("keydown", (event) => {
      const by = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (event.key === "Escape") this.move(this.start, false);
      if (!by) return;
      event.preventDefault();
      this.move([this.texel[0] + by[0], this.texel[1] + by[1]], true);
    });
  }

  /**
   * @param {number[]} texel
   * @param {boolean} isPinned
   */
  async move(texel, isPinned) {
    this.texel = texel.map((at, axis) => Math.max(0, Math.min(at, this.size[axis] - 1)));
    this.isPinned = isPinned;
    const [x, y] = this.texel;
    this.article.style.setProperty("--x", String(x));
    this.article.style.setProperty("--y", String(y));
    const place = this.texel.map((at, axis) => this.corner[axis] + at * this.step).join(", ");
    const name = this.step > 1 ? `The worst of ${this.step} × ${this.step} texels from (${place})` : `Texel (${place})`;
    all(this.article, ".place")[0].textContent = isPinned ? `${name}, pinned` : name;
    all(this.article, ".back")[0].hidden = !isPinned;

    const first = (y * this.size[0] + x) * WORDS;
    const own = (await this.values).subarray(first, first + WORDS);
    for (const cell of all(this.article, "[data-word]")) {
      const word = Number(cell.dataset.word);
      const isError = word === WORDS - 1;
      const isWhole = Number.isInteger(own[word]) && !isError;
      cell.textContent = String(isWhole ? own[word] : Number(own[word].toPrecision(isError ? 2 : 6)));
      cell.classList.toggle("differs", isError ? !(own[word] <= 1) : !Object.is(own[word], own[word ^ 4]));
    }
  }
}

/**
 * Shows one comparison at a time.
 * @param {HTMLElement} viewer
 */
function comparePictures(viewer) {
  const [choice, channel] = viewer.querySelectorAll("select");
  const zoom = /** @type {HTMLInputElement} */ (viewer.querySelector("input"));
  const articles = all(viewer, "article");
  /** @type {Comparison[]} */
  const opened = [];
  const showChannel = () => {
    viewer.dataset.channel = channel.value;
    for (const scale of all(viewer, "figcaption [data-channel]")) {
      scale.classList.toggle("chosen", scale.dataset.channel === channel.value);
    }
  };
  const showChoice = () => {
    const chosen = choice.selectedIndex;
    articles.forEach((article, index) => (article.hidden = index !== chosen));
    opened[chosen] ??= new Comparison(articles[chosen]);
    channel.value = articles[chosen].dataset.channel ?? channel.value;
    showChannel();
  };

  showChoice();
  channel.addEventListener("change", showChannel);
  choice.addEventListener("change", showChoice);
  zoom.addEventListener("input", () => viewer.style.setProperty("--texel", `${zoom.value}px`));
  viewer.querySelector("button")?.addEventListener("click", () => {
    const [first, second] = all(articles[choice.selectedIndex], "figure");
    second.after(first);
  });
}

all(document.body, ".viewer").forEach(comparePictures);
