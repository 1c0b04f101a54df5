for (const block of document.querySelectorAll(".gaze")) {
  const { paths, screen, memory, background, sigma } = JSON.parse(block.querySelector("script").textContent);
  const choice = block.querySelector("select"), slider = block.querySelector("input");
  const canvas = block.querySelector(".canvas").appendChild(document.createElement("canvas"));
  const CELL = 6, MARGIN = 40;

  const draw = () => {
    const { words, fixations } = paths[choice.selectedIndex];
    slider.max = Math.max(1, fixations.length - 1);
    const last = slider.value - 1, next = fixations[last + 1] ?? fixations[last];
    block.querySelector("output").textContent = `${last + 1} of ${fixations.length}`;
    const edge = (pick, side) => pick(...words.map((word) => word[side]));
    const [[left, top], [right, bottom]] = words.length
      ? [[edge(Math.min, 1) - MARGIN, edge(Math.min, 3) - MARGIN], [edge(Math.max, 2) + MARGIN, edge(Math.max, 4) + MARGIN]]
      : screen;
    const zoom = 1400 / (right - left);
    [canvas.width, canvas.height] = [1400, Math.min(4000, zoom * (bottom - top))];
    const pen = canvas.getContext("2d");
    pen.setTransform(zoom, 0, 0, zoom, -left * zoom, -top * zoom);

    const sources = [];
    for (let past = last, age = next[2]; past >= Math.max(0, last + 1 - memory); age += fixations[past--][2]) {
      const [, , , alpha, beta, x, y] = fixations[past];
      const height = (alpha * Math.exp(-beta * age)) / (2 * Math.PI * (sigma / 100) ** 2);
      if (height > background / 100) sources.push([height, x, y]);
    }
    const at = (x, y) => sources.reduce(
      (sum, [height, cx, cy]) => sum + height * Math.exp(-((x - cx) ** 2 + (y - cy) ** 2) / (2 * sigma ** 2)), background);
    const peak = Math.max(10 * background, ...sources.map(([, x, y]) => at(x, y)));
    const map = new OffscreenCanvas(Math.ceil(canvas.width / CELL), Math.ceil(canvas.height / CELL));
    const image = new ImageData(map.width, map.height), step = CELL / zoom;
    for (let cell = 0; cell < map.width * map.height; cell++) {
      const value = at(left + ((cell % map.width) + 0.5) * step, top + (Math.floor(cell / map.width) + 0.5) * step);
      image.data.set([240, 130, 50, 220 * Math.sqrt(value / peak)], 4 * cell);
    }
    map.getContext("2d").putImageData(image, 0, 0);
    pen.drawImage(map, left, top, map.width * step, map.height * step);

    Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: "#1c2127" });
    const pitches = words.map(([word, from, to]) => (to - from) / [...word].length).sort((a, b) => a - b);
    pen.font = `${1.6 * pitches[Math.floor(pitches.length / 10)]}px monospace`;
    for (const [word, from, to, up, down] of words) pen.fillText(word, (from + to) / 2, (up + down) / 2, to - from);
    Object.assign(pen, { strokeStyle: "#1f6096", fillStyle: "#1f6096", lineWidth: 2 / zoom });
    pen.beginPath();
    for (const [x, y] of fixations.slice(Math.max(0, last - 5), last + 1)) pen.lineTo(x, y);
    pen.stroke();
    pen.lineWidth = 4 / zoom;
    for (const [[x, y], radius, how] of [[fixations[last], 8, "fill"], [next, 20, "stroke"]]) {
      pen.beginPath();
      pen.arc(x, y, radius / zoom, 0, 2 * Math.PI);
      pen[how]();
    }
  };
  choice.addEventListener("change", draw);
  slider.addEventListener("input", draw);
  slider.value = Math.min(20, paths[0].fixations.length);
  draw();
}
