// The heading, and the node that is selected in every view.

/** @type {(number: number) => void} */
function select(number) {
  const node = data.nodes[number];
  document.querySelectorAll('.selected').forEach((element) => element.classList.remove('selected'));
  for (const element of document.querySelectorAll(`[data-node="${number}"]`)) {
    element.classList.add('selected');
  }
  const pane = byId('graph-pane');
  const frame = pane.getBoundingClientRect();
  const box = /** @type {Element} */ (pane.querySelector('.selected')).getBoundingClientRect();
  if (box.top < frame.top || box.bottom > frame.bottom || box.left < frame.left ||
      box.right > frame.right) {
    pane.scrollBy(
        box.x - frame.x - (frame.width - box.width) / 2,
        box.y - frame.y - (frame.height - box.height) / 2);
  }

  const errors = node.check &&
      `${formatError(node.check.own)} its own, ${formatError(node.check.accumulated)} accumulated`;
  const facts = {
    'Node': node.name,
    'Gives': `${node.type}, by ${node.op}${node.backend && ` on ${node.backend}`}`,
    'Time': node.seconds > 0 ? `${formatSeconds(node.seconds)} in ${kernelsOf(node)}` :
                               kernelsOf(node),
    'Reason': node.reason,
    'Error': errors,
    'Stands for': node.sources.join(', '),
  };
  byId('details').replaceChildren(...Object.entries(facts).flatMap(
      ([term, words]) => words ? [html('dt', {}, [term]), html('dd', {}, [words])] : []));
}

function drawHeading() {
  document.title = byId('title').textContent = data.title;
  byId('summary').textContent = [
    `${formatSeconds(data.runSeconds)} a run`,
    `${data.threads} thread${data.threads === 1 ? '' : 's'}, ${data.instructionSet}`,
    `${formatBytes(data.weightBytes)} of weights`,
    data.measurement && `measured: ${data.measurement}`,
    `Trivet ${data.version}`,
  ].filter((words) => words).join(' \u00b7 ');
  if (data.fault !== null) {
    fill(
        byId('verdict'), {class: data.fault ? 'faulty' : ''},
        [[data.fault || 'Verified against the reference: no fault.', ...data.remarks].join('\n')]);
  }
}

drawHeading();
drawRoofline();
drawArena();
drawTable();
drawGraph();
document.addEventListener('click', ({target}) => {
  const number =
      target instanceof Element && target.closest('[data-node]')?.getAttribute('data-node');
  if (number) {
    select(Number(number));
  }
});
{
  const faulty = data.nodes.findIndex((node) => node.check?.faulty);
  select(faulty >= 0 ? faulty : data.nodes.findIndex((node) => node.seconds === mostSeconds));
}
