const tip = document.getElementById("tip");
const show = (value) => (value === null ? "undefined" : String(Number(value.toPrecision(4))));
const textWidth = (text) => 16 + [...text].reduce((sum, c) => sum + (c > "\u2e7f" ? 15 : 8), 0);
const addShape = (parent, tag, attributes, text) => {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
};

for (const block of document.querySelectorAll(".shaded")) {
  const { columns, notes } = JSON.parse(block.querySelector("script").textContent);
  const words = [...block.querySelectorAll(".texts p span")];
  const places = new Map(words.map((word, place) => [word, place]));
  const choice = block.querySelector("select");

  const shade = () => {
    const { values, low, high, unit } = columns[choice.selectedIndex];
    words.forEach((word, place) => {
      const share = values[place] === null ? 0 : (values[place] - low) / (high - low || 1);
      word.style.setProperty("--s", Math.min(1, Math.max(0, share)).toFixed(2));
      word.classList.toggle("undefined", values[place] === null);
      word.removeAttribute("title");
    });
    block.querySelector(".low").textContent = show(low);
    block.querySelector(".high").textContent = `${show(high)} ${unit}`;
  };
  choice?.addEventListener("change", shade);
  if (choice) shade();

  block.addEventListener("mouseleave", () => (tip.hidden = true));
  block.addEventListener("mouseover", ({ target }) => {
    const place = places.get(target);
    tip.hidden = place === undefined;
    if (tip.hidden) return;
    const lines = columns.map(({ name, unit, values }) =>
      `${name}: ${show(values[place])} ${values[place] === null ? "" : unit}`);
    for (const [name, texts] of Object.entries(notes)) {
      if (texts[place]) lines.push(`${name}:`, ...texts[place].split(" | ").map((part) => `  ${part}`));
    }
    tip.textContent = [target.textContent, ...lines].join("\n");
    const box = target.getBoundingClientRect();
    const below = box.bottom + 6 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(4, Math.min(box.left, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${below ? box.bottom + 6 : Math.max(4, box.top - tip.offsetHeight - 6)}px`;
  });
}

for (const button of document.querySelectorAll("button.save")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const text = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    link.download = `${figure.dataset.name}.svg`;
    link.click();
  });
}

for (const button of document.querySelectorAll("button.copy")) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text);
    await navigator.clipboard.writeText(text.innerText);
    button.textContent = "Copied";
  });
}
