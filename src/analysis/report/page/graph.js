// The graph: a box for each node, in its backend's hue, and the darker the longer it takes.

const BOX = {
  width: 162,
  height: 36,
  gap: 15
};  // as Graphviz is told
const POINTS_IN_AN_INCH = 72;

/** @typedef {{width: number, height: number, centres: number[][], paths: string[]}} Layout */

/** @type {(plain: string) => Layout} */
function readGraphviz(plain) {
  /** @type {Layout} */
  const layout = {width: 0, height: 0, centres: [], paths: []};
  /** @type {(numbers: number[], at: number) => number[]} */
  const point = (numbers, at) =>
      [numbers[at] * POINTS_IN_AN_INCH, layout.height - numbers[at + 1] * POINTS_IN_AN_INCH];
  for (const line of plain.replace(/\\\n/g, '').split('\n')) {
    const [kind, ...words] = line.split(' ');
    const numbers = words.map(Number);
    if (kind === 'graph') {
      [layout.width, layout.height] = numbers.slice(1).map((inches) => inches * POINTS_IN_AN_INCH);
    } else if (kind === 'node') {
      layout.centres[numbers[0]] = point(numbers, 1);
    } else if (kind === 'edge') {
      const [start, ...rest] =
          Array.from({length: numbers[2]}, (_, i) => point(numbers, 3 + 2 * i));
      layout.paths.push(`M${start}C${rest.join(' ')}`);
    }
  }
  return layout;
}

/**
 * Each node goes a row below its last predecessor. An edge that skips rows bows out to the side.
 * @type {() => Layout}
 */
function layOutInRows() {
  /** @type {number[]} */
  const rows = [];
  /** @type {number[]} */
  const filled = [];
  const columns = data.nodes.map((node) => {
    const row = largest(node.predecessors.map((other) => rows[other] + 1));
    rows.push(row);
    filled[row] = (filled[row] ?? 0) + 1;
    return filled[row] - 1;
  });
  const [across, down] = [BOX.width + BOX.gap, BOX.height + BOX.gap];
  const width = (largest(filled) + 1) * across;
  const centres = rows.map(
      (row, i) => [width / 2 + (columns[i] - (filled[row] - 1) / 2) * across, (row + 0.5) * down]);
  const paths = data.nodes.flatMap((node, i) => node.predecessors.map((other) => {
    const [[x0, y0], [x1, y1]] = [centres[other], centres[i]];
    const bow = rows[i] - rows[other] > 1 ? across * 0.8 : 0;
    const [top, bottom] = [y0 + BOX.height / 2, y1 - BOX.height / 2];
    return `M${x0},${top}C${x0 + bow},${top + BOX.gap / 2} ${x1 + bow},${bottom - BOX.gap / 2} ${
        x1},${bottom}`;
  }));
  return {width, height: filled.length * down, centres, paths};
}

/** @type {(node: Vertex, number: number, centre: number[]) => Element} */
function drawBox(node, number, [x, y]) {
  const LONGEST_NAME = 22;
  const heat = mostSeconds > 0 ? Math.sqrt(node.seconds / mostSeconds) : 0;
  const letters = [...node.name];
  const name = letters.length > LONGEST_NAME ? `\u2026${letters.slice(1 - LONGEST_NAME).join('')}` :
                                               node.name;
  const box = svg('rect', {
    x: -BOX.width / 2,
    y: -BOX.height / 2,
    width: BOX.width,
    height: BOX.height,
    rx: node.terminal ? BOX.height / 2 : 4,
    fill: colourOf(node.backend, 97 - 37 * heat),
    stroke: colourOf(node.backend),
  });
  const time = node.seconds > 0 ? ` ${formatSeconds(node.seconds)}` : '';
  const attributes = {transform: `translate(${x} ${y})`, class: node.check?.faulty ? 'faulty' : ''};
  return standsFor(
      svg('g', attributes,
          [
            svg('title', {}, [node.name]), box,
            svg('text', {y: -3, class: 'operator'}, [node.op + time]), svg('text', {y: 11}, [name])
          ]),
      number);
}

function drawGraph() {
  const MARGIN = 4;
  const layout = data.layout ? readGraphviz(data.layout) : layOutInRows();
  const [width, height] = [layout.width + 2 * MARGIN, layout.height + 2 * MARGIN];
  const graph = fill(byId('graph'), {viewBox: `${- MARGIN} ${- MARGIN} ${width} ${height}`}, [
    ...layout.paths.map((path) => svg('path', {d: path})),
    ...data.nodes.map((node, number) => drawBox(node, number, layout.centres[number])),
  ]);

  const pane = byId('graph-pane');
  const zoom = /** @type {HTMLInputElement} */ (byId('zoom'));
  zoom.valueAsNumber = Math.max(Math.min(Math.log2((pane.clientWidth - 30) / width), 0), -1);
  zoom.oninput = () => {
    const middle = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
    const scale = 2 ** zoom.valueAsNumber;
    fill(graph, {width: width * scale, height: height * scale}, []);
    pane.scrollTop = middle * pane.scrollHeight - pane.clientHeight / 2;
  };
  zoom.dispatchEvent(new Event('input'));

  fill(byId('legend'), {}, backends.map((backend) => {
    const seconds = secondsOf(data.nodes.filter((node) => node.backend === backend));
    const swatch = html('span', {class: 'swatch', style: `background: ${colourOf(backend)}`});
    return html('span', {}, [swatch, `${backend} ${formatSeconds(seconds)}`]);
  }));
}
