// The table of nodes, which sorts and filters.

/**
 * Without `text`, the key is shown. With it, the largest comes first.
 * @typedef {{title: string, key: (node: Vertex, number: number) => string|number,
 *     text?: (node: Vertex) => string}} Column
 */

/** @type {(node: Vertex, amount: number) => number} */
const rateOf = (node, amount) => node.seconds > 0 ? amount / node.seconds / 1e9 : 0;

/** @type {(node: Vertex) => string} */
const kernelsOf = (node) =>
    node.joinedTo === null ? node.kernels.join(', ') : `with ${data.nodes[node.joinedTo].name}`;

/**
 * @type {(title: string, amount: (node: Vertex) => number, format: (n: number) => string) =>
 *     Column}
 */
const measure = (title, amount, format) =>
    ({title, key: amount, text: (node) => amount(node) > 0 ? format(amount(node)) : ''});

/** @type {(title: string, error: 'own'|'accumulated') => Column} */
const errorColumn = (title, error) => ({
  title,
  key: (node) => node.check ? node.check[error] ?? Number.MAX_VALUE : -1,
  text: (node) => node.check ? formatError(node.check[error]) : '',
});

/** @type {Column[]} */
const COLUMNS = [
  {title: '#', key: (_, number) => number},
  {title: 'Node', key: (node) => node.name},
  {title: 'Operator', key: (node) => node.op},
  {title: 'Backend', key: (node) => node.backend},
  measure('Time', (node) => node.seconds, formatSeconds),
  measure(
      'Share', (node) => node.seconds / totalSeconds, (share) => `${(100 * share).toFixed(1)}%`),
  measure('GFLOP/s', (node) => rateOf(node, node.operations), threeDigits),
  measure('GB/s', (node) => rateOf(node, node.bytes), threeDigits),
  ...(data.fault === null ?
          [] :
          [errorColumn('Own error', 'own'), errorColumn('Accumulated', 'accumulated')]),
  {title: 'Kernels', key: kernelsOf},
  {title: 'Reason', key: (node) => node.reason},
];

/** @type {(node: Vertex, number: number) => Element} */
function makeRow(node, number) {
  const cells = COLUMNS.map(({key, text}) => {
    const words = text ? text(node) : String(key(node, number));
    return html(
        'td', typeof key(node, number) === 'number' ? {class: 'number'} : {title: words}, [words]);
  });
  return standsFor(html('tr', {class: node.check?.faulty ? 'faulty' : ''}, cells), number);
}

function drawTable() {
  const rows =
      [...data.nodes.entries()]
          .filter(([, node]) => !node.terminal)
          .map(([number, node]) => ({
                 node,
                 number,
                 element: makeRow(node, number),
                 words: [
                   node.name, node.op, node.backend, node.reason, ...node.sources, ...node.kernels
                 ].join('\n')
                            .toLowerCase(),
               }));
  const body = html('tbody', {});
  const filter = /** @type {HTMLInputElement} */ (byId('filter'));
  const show = () => {
    const shown = rows.filter((row) => row.words.includes(filter.value.toLowerCase()));
    body.replaceChildren();
    fill(body, {}, shown.map((row) => row.element));
    byId('count').textContent = `${shown.length} of ${rows.length}`;
  };
  filter.oninput = show;

  const collator = new Intl.Collator('en', {numeric: true});
  const heads = COLUMNS.map(({title, key, text}) => {
    const isNumber = typeof key(data.nodes[0], 0) === 'number';
    const head = html('th', {class: isNumber ? 'number' : ''}, [html('button', {}, [title])]);
    head.addEventListener('click', () => {
      const now = head.getAttribute('aria-sort');
      const descends = now ? now === 'ascending' : text !== undefined;
      heads.forEach((other) => other.removeAttribute('aria-sort'));
      head.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
      rows.sort((first, second) => {
        const [a, b] = [first, second].map((row) => key(row.node, row.number));
        const order = isNumber ? Number(a) - Number(b) : collator.compare(String(a), String(b));
        return (descends ? -order : order) || first.number - second.number;
      });
      show();
    });
    return head;
  });
  fill(byId('table'), {}, [html('thead', {}, [html('tr', {}, heads)]), body]);
  heads[COLUMNS.findIndex((column) => column.title === 'Time')].dispatchEvent(new Event('click'));
}
