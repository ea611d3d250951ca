// The page's background brightness, and the text with less contrast than WCAG's 4.5 to 1.
() => {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (box) => {
    const colour = channels(getComputedStyle(box).backgroundColor);
    return colour[3] === 0 ? behind(box.parentElement) : colour;
  };
  const faint = [...document.querySelectorAll("body *")].filter((box) => {
    const ratio = light(channels(getComputedStyle(box).color)) / light(behind(box));
    return box.textContent.trim() && Math.max(ratio, 1 / ratio) < 4.5;
  });
  return [light(behind(document.body)), faint.slice(0, 5).map((box) => box.outerHTML.slice(0, 120))];
}
