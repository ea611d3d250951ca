// The theme, the menu, copy buttons and the switch for predictions. Pages read well without it.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];

  // A browser may refuse storage, and then a choice lasts for one page.
  function recall(name) {
    try { return localStorage.getItem(`dlt-course-${name}`); } catch { return null; }
  }
  function remember(name, value) {
    try { localStorage.setItem(`dlt-course-${name}`, value); } catch {}
  }

  const root = document.documentElement;
  root.style.colorScheme = recall("theme") ?? ""; // before anything is drawn

  function setUpTheme() {
    const button = document.querySelector(".theme");
    const system = matchMedia("(prefers-color-scheme: dark)");
    const isDark = () => (root.style.colorScheme ? root.style.colorScheme === "dark" : system.matches);
    const show = () => button.setAttribute("aria-pressed", isDark());
    button.onclick = () => {
      root.style.colorScheme = isDark() ? "light" : "dark";
      remember("theme", root.style.colorScheme);
      show();
    };
    system.onchange = show;
    button.hidden = false;
    show();
  }

  function setUpMenu() {
    const menu = document.querySelector("#menu");
    const current = menu.querySelector("[aria-current]");
    const showCurrent = () => (menu.scrollTop = current.offsetTop - menu.clientHeight / 4);
    const close = () => menu.matches(":popover-open") && menu.hidePopover();
    menu.ontoggle = (event) => {
      if (event.newState !== "open") return;
      showCurrent();
      current.focus({ preventScroll: true });
    };
    menu.addEventListener("click", ({ target }) => target.closest("a") && close());
    menu.addEventListener("focusout", ({ relatedTarget }) => relatedTarget?.closest("main") && close());
    if (current.parentElement.getBoundingClientRect().bottom > innerHeight) showCurrent();
  }

  function setUpPredictions() {
    const label = document.querySelector(".reveal");
    if (!label) return;
    const box = label.querySelector("input");
    const show = () => all(".prediction, .explanation").forEach((fold) => (fold.open = box.checked));
    box.checked = recall("reveal") === "true";
    box.onchange = () => {
      remember("reveal", box.checked);
      show();
    };
    label.hidden = false;
    show();
  }

  async function copy(code) {
    try {
      await navigator.clipboard.writeText(code.textContent.trimEnd());
      return "Copied";
    } catch { // plain HTTP, as on a classroom's network, has no clipboard API
      getSelection().selectAllChildren(code);
      return document.execCommand("copy") ? "Copied" : "Selected";
    }
  }

  function addCopyButton(block) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
    button.onclick = async () => {
      button.textContent = await copy(block.querySelector("code"));
      setTimeout(() => (button.textContent = "Copy"), 2000);
    };
    block.prepend(button);
  }

  // From a folder, a browser would show the linked notebook as text instead of saving it.
  function saveFromThePage(link) {
    link.href = URL.createObjectURL(new Blob([link.dataset.notebook], { type: "application/x-ipynb+json" }));
  }

  // What is too wide says so, and takes the focus, so that the arrow keys scroll it.
  const widths = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const isWide = target.scrollWidth > target.clientWidth + 1;
      const attributes = { tabindex: "0", role: "group", "aria-label": "Scrolls sideways" };
      for (const [name, value] of Object.entries(attributes)) {
        isWide ? target.setAttribute(name, value) : target.removeAttribute(name);
      }
    }
  });

  addEventListener("DOMContentLoaded", () => {
    setUpTheme();
    setUpMenu();
    setUpPredictions();
    all(".code").forEach(addCopyButton);
    if (location.protocol === "file:") all("[data-notebook]").forEach(saveFromThePage);
    all(".scroll").forEach((box) => widths.observe(box));
  });
})();
