// The roofline plot, and the arena over time.

const PLOT = {
  width: 720,
  left: 64,
  right: 28,
  top: 12,
  bottom: 32
};

/**
 * `at` gives a value's share of the way along it.
 * @typedef {{at: (value: number) => number, ticks: number[], format: (value: number) => string}}
 * Axis
 */

/** @type {(values: number[]) => Axis} */
function logarithmicAxis(values) {
  const low = Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b))));
  const high = Math.floor(Math.log10(largest(values))) + 1;
  return {
    at: (value) => (Math.log10(value) - low) / (high - low),
    ticks: Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i)),
    format: threeDigits,
  };
}

/** @type {(most: number, base: number, format: (value: number) => string) => Axis} */
function linearAxis(most, base, format) {
  const unit = base ** Math.floor(Math.log(most / 3) / Math.log(base));
  const step = unit * ([1, 2, 5].find((factor) => most <= 7 * factor * unit) ?? base);
  const count = Math.ceil(most / step);
  return {
    at: (value) => value / (count * step),
    ticks: Array.from({length: count + 1}, (_, i) => i * step),
    format
  };
}

/**
 * Draws the grid, and gives the function from values to points.
 * @type {(chart: Element, height: number, x: Axis, y: Axis) => (a: number, b: number) => number[]}
 */
function drawAxes(chart, height, x, y) {
  const [right, bottom] = [PLOT.width - PLOT.right, height - PLOT.bottom];
  /** @type {(a: number, b: number) => number[]} */
  const point =
      (a, b) => [PLOT.left + x.at(a) * (right - PLOT.left), bottom - y.at(b) * (bottom - PLOT.top)];
  fill(chart, {viewBox: `0 0 ${PLOT.width} ${height}`}, []);
  for (const tick of x.ticks) {
    const [at] = point(tick, y.ticks[0]);
    chart.append(
        svg('line', {class: 'grid', x1: at, x2: at, y1: PLOT.top, y2: bottom}),
        svg('text', {x: at, y: bottom + 14, 'text-anchor': 'middle'}, [x.format(tick)]));
  }
  for (const tick of y.ticks) {
    const [, at] = point(x.ticks[0], tick);
    chart.append(
        svg('line', {class: 'grid', x1: PLOT.left, x2: right, y1: at, y2: at}),
        svg('text', {x: PLOT.left - 6, y: at + 4, 'text-anchor': 'end'}, [y.format(tick)]));
  }
  return point;
}

/** @type {(chart: Element, words: string) => void} */
function leaveEmpty(chart, words) {
  fill(chart, {viewBox: `0 0 ${PLOT.width} 30`}, [svg('text', {y: 18}, [words])]);
}

function drawRoofline() {
  const HEIGHT = 260;
  const chart = byId('roofline');
  const dots = [...data.nodes.entries()]
                   .filter(([, node]) => node.operations > 0 && node.bytes > 0 && node.seconds > 0)
                   .map(([number, node]) => ({
                          number,
                          node,
                          intensity: node.operations / node.bytes,
                          rate: node.operations / node.seconds / 1e9,
                        }));
  if (dots.length === 0) {
    return leaveEmpty(chart, 'No node counted any multiplications.');
  }
  const bandwidth = data.peaks.bytes / 1e9;
  const roofs = [...new Set(dots.map((dot) => dot.node.integer))].map(
      (integer) => ({
        name: integer ? 'integers' : 'floats',
        rate: (integer ? data.peaks.integers : data.peaks.floats) / 1e9,
      }));
  const x = logarithmicAxis(
      [...dots.map((dot) => dot.intensity), ...roofs.map((roof) => roof.rate / bandwidth)]);
  const [least, most] = [x.ticks[0], x.ticks[x.ticks.length - 1]];
  const y =
      logarithmicAxis([...dots, ...roofs, {rate: least * bandwidth}].map((each) => each.rate));
  const point = drawAxes(chart, HEIGHT, x, y);
  for (const {name, rate} of roofs) {
    const corners =
        [point(least, least * bandwidth), point(rate / bandwidth, rate), point(most, rate)];
    const label = {x: corners[1][0] - 10, y: corners[1][1] - 2, 'text-anchor': 'end'};
    chart.append(
        svg('polyline', {class: 'roof', points: corners.join(' ')}),
        svg('text', label, [`${name}: ${threeDigits(rate)}`]));
  }
  chart.append(
      svg('text', {x: PLOT.width / 2, y: HEIGHT - 2, 'text-anchor': 'middle'},
          [`operations for each byte; memory gives ${threeDigits(bandwidth)} GB/s`]),
      svg('text', {transform: `translate(14 ${HEIGHT / 2}) rotate(-90)`, 'text-anchor': 'middle'},
          ['GFLOP/s']));
  for (const {number, node, intensity, rate} of dots.sort(
           (a, b) => b.node.seconds - a.node.seconds)) {
    const [cx, cy] = point(intensity, rate);
    const r = Math.max(9 * Math.sqrt(node.seconds / mostSeconds), 2);
    const dot = {cx, cy, r, fill: colourOf(node.backend), 'fill-opacity': 0.55, stroke: 'white'};
    chart.append(standsFor(svg('circle', dot, [svg('title', {}, [node.name])]), number));
  }
}

function drawArena() {
  const chart = byId('arena');
  const peak = largest(data.arena.map((step) => step.bytes));
  if (peak === 0) {
    return leaveEmpty(chart, 'The run needs no arena.');
  }
  const last = data.arena[data.arena.length - 1];
  const end = last.start + data.nodes[last.node].seconds;
  const point =
      drawAxes(chart, 150, linearAxis(end, 10, formatSeconds), linearAxis(peak, 2, formatBytes));
  const floor = point(0, 0)[1];
  for (const [i, {start, bytes, node}] of data.arena.entries()) {
    const [x, y] = point(start, bytes);
    const [next] = point(data.arena[i + 1]?.start ?? end, 0);
    const bar = {
      x,
      y,
      width: next - x,
      height: floor - y,
      fill: colourOf(data.nodes[node].backend, 62),
      'shape-rendering': 'crispEdges'
    };
    const title = svg('title', {}, [`${data.nodes[node].name}: ${formatBytes(bytes)}`]);
    chart.append(standsFor(svg('rect', bar, [title]), node));
  }
}
