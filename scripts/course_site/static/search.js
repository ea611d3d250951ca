// Search. It works from a folder, with no server, and takes a whole traceback as a query.
(() => {
  const FOLDER = new URL(".", document.currentScript.src);
  const MOST_RESULTS = 20;
  const LONGEST_QUERY = 50_000;
  const WORD = /[\p{L}\p{N}]+/gu;
  const FILLER = new Set(
    "a an and are be can do does for get how i in is it my of on or the to was what when why with".split(" "),
  );

  // Enough that "duplicate", "duplicates" and "duplicated" meet.
  function stem(word) {
    if (!/^[a-z]{4,}$/.test(word)) return word;
    const bare = word.replace(/(?<!s)s$/, "").replace(/(?<=...)(ing|ed|ly|e)$/, "");
    return bare.replace(/y$/, "i").replace(/(.)\1$/, "$1");
  }
  const terms = (text) => (text.toLowerCase().match(WORD) ?? []).filter((word) => !FILLER.has(word)).map(stem);

  let entries;
  const postings = new Map(); // term -> entry -> how strongly the entry is about it, as in BM25

  function index() {
    entries = window.SEARCH_ENTRIES;
    for (const entry of entries) {
      const [title, text] = [terms(entry.title), terms(entry.text)];
      const counts = new Map();
      const add = (term, amount) => counts.set(term, (counts.get(term) ?? 0) + amount);
      title.forEach((term) => add(term, 2 + 6 / title.length));
      terms(entry.place).forEach((term) => add(term, 0.3));
      text.forEach((term) => add(term, 1 / (0.5 + text.length / 200)));
      for (const [term, count] of counts) {
        if (!postings.has(term)) postings.set(term, new Map());
        postings.get(term).set(entry, count / (count + 1.5));
      }
      entry.phrases = { title: ` ${title.join(" ")} `, text: ` ${text.join(" ")} ` };
    }
  }

  // The last word may be half typed: take the commonest word that it begins.
  function completed(words) {
    const last = words.at(-1);
    if (!last || postings.has(last) || /^\d+$/.test(last)) return words;
    const longer = [...postings.keys()].filter((term) => term.startsWith(last));
    return words.with(-1, longer.sort((a, b) => postings.get(b).size - postings.get(a).size)[0] ?? last);
  }

  function byWords(words) {
    const found = new Map();
    let possible = 0;
    for (const term of new Set(words)) {
      const holders = postings.get(term) ?? new Map();
      const rarity = holders.size && Math.log(1 + entries.length / holders.size);
      possible += rarity;
      for (const [entry, strength] of holders) {
        const { score = 0, covered = 0 } = found.get(entry) ?? {};
        found.set(entry, { score: score + rarity * strength, covered: covered + rarity });
      }
    }
    const phrase = ` ${words.join(" ")} `;
    const scored = [...found].map(([entry, { score, covered }]) => {
      const { title, text } = entry.phrases;
      const exact = title === phrase ? 2.2 : title.includes(phrase) ? 1.5 : text.includes(phrase) ? 1.2 : 1;
      return [entry, score * (covered / possible) ** 2 * exact * entry.weight];
    });
    return scored.sort((a, b) => b[1] - a[1]).map(([entry]) => entry);
  }

  // Entries whose message is in the query. A traceback gives the cause first, and advice last.
  function byQuotes(query) {
    const place = (entry) => Math.min(...entry.quotes.map((quote) => query.indexOf(quote)).filter((at) => at >= 0));
    return entries.filter((entry) => place(entry) < Infinity).sort((a, b) => place(a) - place(b));
  }

  function marked(tag, text, words) {
    const element = document.createElement(tag);
    for (const piece of text.split(/([\p{L}\p{N}]+)/u)) {
      const isHit = words.has(terms(piece)[0]);
      element.append(isHit ? Object.assign(document.createElement("mark"), { textContent: piece }) : piece);
    }
    return element;
  }

  function excerpt({ title, text }, words) {
    const isHit = (word) => words.has(terms(word)[0]);
    const hit = title.match(WORD)?.some(isHit) ? null : [...text.matchAll(WORD)].find(([word]) => isHit(word));
    const start = hit?.index > 80 ? text.lastIndexOf(" ", hit.index - 50) + 1 : 0;
    const end = text.indexOf(" ", start + 180);
    return (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
  }

  const dialog = document.querySelector("#finder");
  const [form, input, status, list] = ["form", "input", "[role=status]", "ol"].map((tag) => dialog.querySelector(tag));

  function show() {
    if (!entries) return;
    const query = input.value.slice(0, LONGEST_QUERY).replace(/\s+/g, " ").trim();
    const words = completed(terms(query));
    const results = [...new Set([...byQuotes(query), ...byWords(words)])].slice(0, MOST_RESULTS);
    const hits = new Set(words.length <= 12 ? words : []); // a traceback would light up everything
    list.replaceChildren(
      ...results.map((entry) => {
        const link = Object.assign(document.createElement("a"), { href: new URL(`../${entry.url}`, FOLDER) });
        link.append(marked("small", entry.place, new Set()), marked("strong", entry.title, hits));
        link.append(marked("span", excerpt(entry, hits), hits));
        const item = document.createElement("li");
        item.append(link);
        return item;
      }),
    );
    list.scrollTop = 0;
    if (!query) status.textContent = "Try “duplicates”, “429” or “slow”, or paste a whole traceback. Nothing that you type leaves this page.";
    else if (!results.length) status.textContent = "Nothing found. Try other words, or paste the error message.";
    else status.textContent = `${results.length === MOST_RESULTS ? "The best " : ""}${results.length} result${results.length > 1 ? "s" : ""}. Enter opens the first.`;
  }

  let loading;
  function open() {
    dialog.showModal();
    input.select();
    loading ??= new Promise((resolve) => {
      status.textContent = "Loading…";
      const script = Object.assign(document.createElement("script"), { src: new URL("search-entries.js", FOLDER) });
      script.onload = () => resolve((index(), show()));
      script.onerror = () => (status.textContent = "The search could not be loaded. Reload the page.");
      document.head.append(script);
    });
  }

  input.oninput = show;
  form.onsubmit = (event) => {
    event.preventDefault();
    loading.then(() => list.querySelector("a")?.click());
  };
  dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a, button")) && dialog.close());
  dialog.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(document.activeElement) + step]?.focus();
    else if (event.key === "Escape") dialog.close(); // at once, rather than first emptying the box
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/";
    if (!isShortcut || dialog.open) return;
    event.preventDefault();
    open();
  });
  Object.assign(document.querySelector(".open-search"), { onclick: open, hidden: false });
})();
