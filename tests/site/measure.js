// What is wrong with the page as it is laid out now, with every fold open.
async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((fold) => (fold.open = true));
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);

  const width = document.documentElement.clientWidth;
  const isCut = (box) => box.scrollWidth > box.clientWidth + 1;
  const gap = (cell) => parseFloat(getComputedStyle(cell).paddingLeft) * 2;
  const faults = {
    "sticks out": all("html, .bar, main, main :is(p, li, h1, h2, h3, details)").filter(
      (box) => isCut(box) || (!box.closest(".scroll") && box.getBoundingClientRect().right > width + 1),
    ),
    "code is cut off": all(".code pre").filter(isCut),
    "code cannot be copied": all(".code").filter((block) => !block.querySelector("button")),
    "the keyboard cannot scroll it": all(".scroll").filter((box) => isCut(box) && box.tabIndex !== 0),
    "values run together": all(".output td").filter((cell) => gap(cell) < 12),
    "is missing, or shrunk too far to read": all("main img").filter(
      (image) => !image.naturalWidth || image.clientWidth < 0.84 * image.getAttribute("width"),
    ),
  };
  return Object.entries(faults).flatMap(([fault, boxes]) =>
    boxes.slice(0, 2).map((box) => `${fault}: ${box.outerHTML.slice(0, 120)}`),
  );
}
