// The list of tests, and ticking them.

function tick(ids, on) {
  ids.forEach(id => (on ? ticked.add(id) : ticked.delete(id)));
  setView({ tests: [...ticked].map(id => testsById.get(id).key) });
  render();
}

/** Ticks the tests that the address names, and no others. */
function readTicks() {
  const keys = new Set(viewList('tests'));
  ticked.clear();
  report.tests.filter(it => keys.has(it.key)).forEach(it => ticked.add(it.id));
  for (const box of document.querySelectorAll('input[data-test]')) box.checked = ticked.has(Number(box.dataset.test));
}

/** A test with its tick box, and `extra` at the end of the row. */
function testRow(test, extra) {
  const onchange = event => tick([test.id], event.target.checked);
  const box = h('input', { type: 'checkbox', checked: ticked.has(test.id), 'data-test': test.id, 'data-key': `test ${test.id}`, onchange });
  const name = test.name.split(/(?<=::|_)/).map(part => [part, h('wbr')]);
  const state = test.shared ? 'shared' : ['failed', 'ignored'].find(it => it === test.outcome);
  return h('label.test', { title: test.target }, box, h('span.name', name), state && badge(state === 'failed' ? 'bad' : 'neutral', state), extra);
}

function drawTestPanel() {
  const list = h('div.list', { id: 'test-list' });
  const found = () => report.tests.filter(test => matching(view.get('find') ?? '')(`${test.name} ${test.target}`));
  const byTarget = tests => [...Map.groupBy(tests, it => it.target)].map(([target, its]) => [h('h3', target), its.map(it => testRow(it))]);
  const drawList = () => paged('tests', found().sort((a, b) => compareKeys(a.target, b.target, 1)), (some, more) => (
    refill(list, some.length ? byTarget(some) : h('p.empty', 'No test matches.'), more)
  ));
  const oninput = event => {
    setView({ find: event.target.value }, saveViewSoon);
    drawList();
  };
  drawList();
  fill(
    byId('tests'),
    h('h2', 'Tests', h('small', number(report.tests.length))),
    h('p.hint', 'Tick tests to see only their coverage.'),
    h('input', { type: 'search', placeholder: 'Filter tests', 'aria-label': 'Filter tests', value: view.get('find'), oninput }),
    h('div.actions',
      h('button', { onclick: () => tick(found().map(it => it.id), true) }, 'Tick all listed'),
      h('button', { onclick: () => tick([...ticked], false) }, 'Clear')),
    list,
  );
}

/** The banner that says whose coverage is shown, while it is not everyone's. */
function drawFilter() {
  const [first] = ticked;
  const who = ticked.size === 1 ? h('code', testsById.get(first).name) : `${number(ticked.size)} of ${number(report.tests.length)} tests`;
  byId('filter').hidden = !ticked.size;
  refill(byId('filter'), h('span', 'Showing only the coverage of ', who), h('button', { onclick: () => tick([...ticked], false) }, 'Show all tests'));
}
