for (const block of document.querySelectorAll(".steps")) {
  const { sentences } = JSON.parse(block.querySelector("script").textContent);
  const [choice, strategy] = block.querySelectorAll("select");
  const slider = block.querySelector("input");
  const canvas = block.querySelector(".canvas");
  const LEVEL = 34, MARGIN = 16;

  const draw = () => {
    const { tokens, views } = sentences[choice.selectedIndex];
    slider.max = tokens.length;
    const front = slider.value - 1;
    block.querySelector("output").textContent = tokens[front];

    // Nodes come in post-order, each with its number of children.
    const stack = [], nodes = [], counts = tokens.map(() => 0);
    let edge = MARGIN;
    for (const [label, size, at, counted] of views[strategy.value]) {
      const children = size ? stack.splice(-size) : [];
      const node = { label, at, children, level: 1 + Math.max(-1, ...children.map(({ level }) => level)) };
      if (size) node.x = (children[0].x + children.at(-1).x) / 2;
      else {
        const width = Math.max(64, textWidth(tokens[at]), 12 + 7 * label.length);
        node.x = edge + width / 2;
        edge += width;
      }
      counts[at] += counted;
      stack.push(node);
      nodes.push(node);
    }
    const floor = 22 + LEVEL * Math.max(...nodes.map(({ level }) => level));
    const y = ({ level }) => floor - LEVEL * level;
    const state = (at) => (at === front ? "now" : at < front ? "done" : "later");
    canvas.replaceChildren();
    const svg = addShape(canvas, "svg", { width: edge + MARGIN, height: floor + 56 });
    for (const node of nodes) {
      for (const child of node.children) {
        const ends = { x1: node.x, y1: y(node) + 4, x2: child.x, y2: y(child) - 13 };
        addShape(svg, "line", { ...ends, class: state(Math.max(node.at, child.at)) });
      }
    }
    for (const node of nodes) {
      addShape(svg, "text", { x: node.x, y: y(node), class: `node ${state(node.at)}` }, node.label);
      if (node.children.length) continue;
      const word = addShape(svg, "text", { x: node.x, y: floor + 22, class: "token pick" }, tokens[node.at]);
      word.addEventListener("click", () => { slider.value = node.at + 1; draw(); });
      addShape(svg, "text", { x: node.x, y: floor + 42, class: `count ${state(node.at)}` }, counts[node.at]);
      if (node.at === front) canvas.scrollLeft = node.x + 80 - canvas.clientWidth;
    }
  };

  strategy.append(...Object.keys(sentences[0].views).map((name) => new Option(name)));
  const start = () => {
    slider.max = sentences[choice.selectedIndex].tokens.length;
    slider.value = slider.max;
    draw();
  };
  choice.addEventListener("change", start);
  strategy.addEventListener("change", draw);
  slider.addEventListener("input", draw);
  start();
}
