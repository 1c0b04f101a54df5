for (const block of document.querySelectorAll(".trees")) {
  const { k, sentences, unit, perNat, name } = JSON.parse(block.querySelector("script").textContent);
  const choice = block.querySelector("select");
  const slider = block.querySelector("input");
  const canvas = block.querySelector(".canvas");
  const MARGIN = 120, LEVEL = 19, BARS = 70;

  // An arc stands one level above the highest arc that it spans.
  const stacked = ({ heads, labels }, front) => {
    const arcs = heads
      .map((head, n) => ({ head, token: n + 1, label: labels[n] }))
      .filter(({ head }) => head > 0 && head <= front)
      .map((arc) => ({ ...arc, from: Math.min(arc.head, arc.token), to: Math.max(arc.head, arc.token) }))
      .sort((a, b) => a.to - a.from - (b.to - b.from));
    arcs.forEach((arc, n) => {
      const under = arcs.slice(0, n).filter(({ from, to }) => from >= arc.from && to <= arc.to);
      arc.level = 1 + Math.max(0, ...under.map(({ level }) => level));
    });
    return arcs;
  };

  const draw = () => {
    const { tokens, steps, syntactic, full } = sentences[choice.selectedIndex];
    slider.max = tokens.length;
    const front = Number(slider.value);
    block.querySelector("output").textContent = tokens[front - 1];
    const widths = tokens.map((token) => Math.max(58, textWidth(token)));
    const x = (token) => MARGIN + widths.slice(0, token).reduce((a, b) => a + b) - widths[token - 1] / 2;
    canvas.replaceChildren();
    const svg = addShape(canvas, "svg", { width: x(tokens.length) + 50 });
    let y = 0;

    for (const tree of steps[front - 1]) {
      const arcs = stacked(tree, front);
      y += 30 + LEVEL * Math.max(0, ...arcs.map(({ level }) => level));
      const row = addShape(svg, "g", { class: "tree" });
      addShape(row, "rect", { x: 0, y: y - 11, width: 56, height: 12, class: "track" });
      addShape(row, "rect", { x: 0, y: y - 11, width: 56 * tree.p, height: 12, class: "syntactic" });
      addShape(row, "text", { x: 62, y, class: "start" }, `${(100 * tree.p).toFixed(1)}%`);
      tokens.slice(0, front).forEach((token, n) =>
        addShape(row, "text", { x: x(n + 1), y, class: tree.heads[n] < 0 ? "token open" : "token" }, token));
      for (const { head, token, label, level } of arcs) {
        const [start, end, top] = [x(head) + 5 * Math.sign(token - head), x(token), y - 14 - LEVEL * level + 6];
        addShape(row, "path", { d: `M${start} ${y - 14}V${top}H${end}V${y - 14}m-3 -5l3 5l3 -5` });
        addShape(row, "text", { x: (start + end) / 2, y: top - 2, class: "label" }, label);
      }
    }

    const series = [["full", full, k], ...[...new Set([1, k])].map((n) => ["syntactic", syntactic[n - 1], n])];
    for (const [kind, values, size] of series) {
      const [low, high] = [Math.min(0, ...values), Math.max(0.01, ...values)];
      const digits = high > 2 ? 1 : high > 0.1 ? 2 : 3;
      const scale = BARS / (high - low);
      const zero = y + 34 + high * scale;
      addShape(svg, "text", { x: 0, y: zero - 16, class: "start" }, kind === "full" ? "full" : name);
      addShape(svg, "text", { x: 0, y: zero, class: "start label" }, `k = ${size}, ${unit}`);
      addShape(svg, "line", { x1: MARGIN, x2: x(tokens.length) + 30, y1: zero, y2: zero });
      values.forEach((value, n) => {
        const bar = addShape(svg, "g", { opacity: n < front ? 1 : 0.25 });
        const top = zero - Math.max(0, value) * scale;
        addShape(bar, "rect", { x: x(n + 1) - 13, y: top, width: 26, height: Math.abs(value) * scale, class: kind });
        addShape(bar, "text", { x: x(n + 1), y: top - 3, class: "label" }, (value * perNat).toFixed(digits));
      });
      y += 24 + BARS;
    }
    tokens.forEach((token, n) => {
      const word = addShape(svg, "text", { x: x(n + 1), y: y + 30, class: `token pick${n + 1 === front ? " open" : ""}` }, token);
      word.addEventListener("click", () => { slider.value = n + 1; draw(); });
    });
    svg.setAttribute("height", y + 40);
    canvas.scrollLeft = x(front) + 80 - canvas.clientWidth;
  };

  const start = () => {
    const [serial] = sentences[choice.selectedIndex].syntactic;
    slider.max = serial.length;
    slider.value = serial.indexOf(Math.max(...serial)) + 1;
    draw();
  };
  choice.addEventListener("change", start);
  slider.addEventListener("input", draw);
  start();
}
