// The report's data, and what all of its views share. Text enters the page only as text nodes.
'use strict';

/**
 * An error of null is infinite.
 * @typedef {{own: ?number, accumulated: ?number, faulty: boolean}} Check
 * @typedef {{name: string, op: string, type: string, terminal: boolean, predecessors: number[],
 *     sources: string[], backend: string, reason: string, kernels: string[], joinedTo: ?number,
 *     seconds: number, operations: number, integer: boolean, bytes: number, check: ?Check}} Vertex
 * @typedef {{title: string, version: string, instructionSet: string, threads: number,
 *     runSeconds: number, weightBytes: number, measurement: string, fault: ?string,
 *     remarks: string[],
 *     peaks: {floats: number, integers: number, bytes: number}, nodes: Vertex[],
 *     arena: {start: number, bytes: number, node: number}[], layout: string}} Data
 * @typedef {Object<string, string|number>} Attributes
 */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Data} */
const data = JSON.parse(byId('data').textContent || '');

/** @type {(numbers: number[]) => number} */
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

/** @type {(nodes: Vertex[]) => number} */
const secondsOf = (nodes) => nodes.reduce((sum, node) => sum + node.seconds, 0);

const totalSeconds = secondsOf(data.nodes);
const mostSeconds = largest(data.nodes.map((node) => node.seconds));
const backends = [...new Set(data.nodes.map((node) => node.backend))].filter((name) => name);

/** @type {(element: Element, attributes: Attributes, children: (Node|string)[]) => Element} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes: Attributes, children?: (Node|string)[]) => Element} */
const html = (tag, attributes, children = []) =>
    fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, children?: (Node|string)[]) => Element} */
const svg = (tag, attributes, children = []) =>
    fill(document.createElementNS(byId('graph').namespaceURI, tag), attributes, children);

/** @type {(backend: string, lightness?: number) => string} */
function colourOf(backend, lightness = 50) {
  const hues = new Map(
      [['cpu', 212], ['opencl', 145], ['device', 275], ['hexagon', 32], ['reference', 355]]);
  const hue = hues.get(backend) ?? 60 + 115 * backends.indexOf(backend);
  return `hsl(${hue} ${backend ? 70 : 0}% ${lightness}%)`;
}

/** @type {(number: number) => string} */
const threeDigits = (number) => String(Number(number.toPrecision(3)));

/** @type {(seconds: number) => string} */
const formatSeconds = (seconds) => seconds >= 1 ? `${threeDigits(seconds)} s` :
    seconds >= 1e-3 ? `${threeDigits(seconds * 1e3)} ms` :
                      `${threeDigits(seconds * 1e6)} \u00b5s`;

/** @type {(bytes: number) => string} */
function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return `${threeDigits(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** @type {(error: ?number) => string} */
const formatError = (error) => error === null ? '\u221e' :
    error === 0                               ? '0' :
                                                error.toExponential(1);

/**
 * Makes the element one of those that stand for a node, and that select it.
 * @type {(element: Element, number: number) => Element}
 */
const standsFor = (element, number) => fill(element, {'data-node': number}, []);
