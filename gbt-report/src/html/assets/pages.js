// The pages other than a file's source.

const MAIN_CRITERIA = ['function', 'line', 'branch', 'mcdc'];

/** What each criterion asks for. */
const MEANINGS = {
  function: 'Each function is called.',
  line: 'Each line on which a function or a statement starts is run.',
  statement: 'Each statement starts.',
  block: 'Each block is entered.',
  branch: 'Each way out of an if, a match, a loop, a let-else and a ? is taken.',
  direct_branch: 'Each branch of a public function is taken in a call that comes straight from a test.',
  loop: 'Each loop runs its body not at all, once, and more than once.',
  conditional: 'Both sides of each if-else that gives a value are taken.',
  condition: 'Each condition of a decision is true, and is false.',
  mcdc: 'Each condition decides the result of its decision, both while it is true and while it is false.',
  mcdc_unique_cause: 'For each condition, two evaluations differ in it alone, and have different results.',
  call: 'Each call is reached.',
  c_use: 'Each value that a variable is given reaches each computation that can use it.',
  p_use: 'Each value that a variable is given reaches each condition that can use it, with each outcome.',
  pattern: 'Each alternative of a pattern matches.',
};

/** The missing states of a property that are drawn before the reader asks for more. */
const MISSING_STATES_SHOWN = 6;

/** The criterion that the reader picked: tables add it as a column, and source marks its gaps. */
const picked = () => CRITERION[view.get('criterion')] ?? null;

function pick(criterion) {
  setView({ criterion: report.criteria[criterion]?.key });
  render();
}

const fileLink = (file, line, ...label) => h('a', { href: address({ file: file.path, line }) }, label);
const placeLink = ({ file, at }) => fileLink(report.files[file], at[0], `${report.files[file].path}:${at[0]}`);
const measuredFiles = () => report.files.filter(it => it.totals);
const measuredCriteria = () => report.criteria.filter(it => it.measured);

/** A name whose part up to the last `separator` is muted. */
function qualified(name, separator) {
  const cut = name.lastIndexOf(separator) + separator.length;
  return name.includes(separator) ? [h('span.muted', name.slice(0, cut)), name.slice(cut)] : name;
}

function ratioColumns(keys = MAIN_CRITERIA) {
  const criteria = new Set([...keys.map(key => CRITERION[key]), picked() ?? CRITERION[keys[0]]]);
  return [...criteria].map(index => ({
    name: report.criteria[index].name,
    key: row => {
      const [covered, total] = ratio(row.shown, index);
      return total ? covered / total : null;
    },
    cell: row => ratioCell(ratio(row.shown, index)),
  }));
}

/** A figure. With a `flag`, which is a tone and a word, it is not to be taken at its face. */
function tile(tag, attributes, name, score, flag) {
  const [covered, total] = score ?? [];
  return h(`${tag}.tile.card`, attributes,
    h('span.label', name),
    h('b', percent(covered / total)),
    h('small', total ? `${number(covered)} of ${number(total)}` : score ? 'no items' : 'no score', flag && badge(...flag)),
    bar(covered / total, flag?.[0] === 'neutral' ? undefined : flag?.[0]));
}

const staleFlag = about => (report.stale.includes(about) ? ['middling', 'stale'] : undefined);

function sectionTile(section) {
  const { title, score, headline, followsTicks } = summaryOf(section);
  const flag = runsOf(section).some(run => run.failure) ? ['bad', 'fails']
    : staleFlag(section.key) ?? (ticked.size && !followsTicks ? ['neutral', 'all tests'] : undefined);
  return (score || section.key === 'mutants') && tile('a', { href: address({ page: section.key }), title: headline }, title, score, flag);
}

function overviewPage() {
  const files = measuredFiles();
  const all = { shown: sumTotals(files.map(it => it.shown)) };
  const criterionTile = ({ index, key, name }) => tile('button', {
    'aria-pressed': String(picked() === index),
    'data-key': `tile ${key}`,
    onclick: () => pick(picked() === index ? null : index),
  }, name, ratio(all.shown, index), isMain({ key }) ? staleFlag('coverage') : undefined);
  const isMain = it => MAIN_CRITERIA.includes(it.key);
  const large = [...measuredCriteria().filter(isMain).map(criterionTile), ...report.sections.map(sectionTile).filter(Boolean)];
  const small = measuredCriteria().filter(it => !isMain(it)).map(criterionTile);
  const crates = [...Map.groupBy(files, it => it.crate)].map(([name, its]) => ({ name, shown: sumTotals(its.map(it => it.shown)) }));
  const fileCell = it => (it === all ? 'Total' : fileLink(it, null, qualified(it.path, '/')));
  return [
    h('h1', report.patch ? 'Coverage of the changed lines' : 'Coverage', h('small', report.summary)),
    alerts(),
    h('div.tiles.large', { style: `--across:${large.length}` }, large),
    h('div.tiles', { style: `--across:${Math.ceil(small.length / 2)}` }, small),
    h('p.hint', picked() == null ? 'Pick a criterion to add it to the tables and mark its gaps in the source.' : MEANINGS[report.criteria[picked()].key]),
    crates.length > 1 && sortableTable('Crates', [{ name: 'Crate', key: it => it.name, cell: it => it.name }, ...ratioColumns()], crates),
    sortableTable('Files', [{ name: 'File', key: it => it.path, cell: fileCell }, ...ratioColumns()], files, { footer: all }),
    h('p.hint', `Written by gbt ${report.version}.`),
  ];
}

function alerts() {
  const failed = report.tests.filter(it => it.outcome === 'failed' && counts(it.id));
  const violated = report.properties.filter(it => propertyScores(it).violating);
  const orders = report.sections.flatMap(runsOf).filter(run => run.failure);
  const some = (list, name = it => it.name) => [list.slice(0, 5).map(it => [' ', h('code', name(it))]), list.length > 5 && ` and ${list.length - 5} more`];
  return [
    failed.length > 0 && h('p.alert', badge('bad', 'Failed'), some(failed)),
    violated.length > 0 && h('p.alert', badge('bad', 'Violated'), h('a', { href: address({ page: 'properties' }) }, some(violated))),
    orders.length > 0 && h('p.alert', badge('bad', 'Failing orders'), some(orders, run => h('a', { href: address({ page: 'messages', run: run.id }) }, run.name))),
  ];
}

function functionsPage() {
  const functions = measuredFiles().flatMap(it => it.functions);
  const name = { name: 'Function', key: it => it.name, cell: it => fileLink(it.file, it.line, qualified(it.name, '::')) };
  const missedLines = it => ratio(it.shown, CRITERION.line).reduce((covered, total) => total - covered);
  const missed = { name: 'Missed lines', firstSign: -1, key: missedLines, cell: it => number(missedLines(it)) };
  const squeeziness = {
    name: ticked.size ? 'Squeeziness (all tests)' : 'Squeeziness',
    firstSign: -1,
    key: it => it.loss?.[0],
    cell: ({ loss }) => (loss ? [h('b', `${loss[0].toFixed(2)} bits`), h('small', ` in ${counted(loss[1], 'observation')}`)] : '–'),
  };
  const columns = [name, missed, ...ratioColumns(MAIN_CRITERIA.slice(1)), ...(functions.some(it => it.loss) ? [squeeziness] : [])];
  return sortableTable('Functions', columns, functions, { text: it => `${it.name} ${it.file.path}:${it.line}`, hint: 'function or file' });
}

const propertiesPage = () => [
  h('h1', 'Properties', h('small', 'A state is one way in which the parts of a property can be true and false. PBCOV is the share of the feasible states that tests reach, on a logarithmic scale.')),
  report.properties.map(it => h('section.card.padded', propertyCard(it))),
];

function propertyCard(property) {
  const scores = propertyScores(property);
  const row = (state, ...status) =>
    h('tr', [...state.letters].map(it => h('td', it)), outcomeCell(state.holds ? 'holds' : 'fails', status));
  const open = property.feasibility === 'bounded' ? 'none found' : 'undecided';
  const stateRow = state => {
    const tests = state.tests.filter(counts).map(id => testsById.get(id).name);
    const status = !tests.length ? badge('middling', property.isSolved && !state.tests.length && !state.input ? open : 'missing')
      : state.holds ? badge('good', 'covered') : badge('bad', 'violated');
    const by = tests.length ? tests[0] + (tests.length > 1 ? ` and ${tests.length - 1} more` : '') : state.input && code(state.input);
    return row(state, status, ' ', by);
  };
  const table = h('div');
  const firstRows = property.states.filter(it => it.tests.length).length + MISSING_STATES_SHOWN;
  const id = `property-${report.properties.indexOf(property)}`;
  paged(id, property.states, (some, more) => refill(table, truthTable(property.atoms.map(code), some.map(stateRow)), more), firstRows);
  const unlisted = scores.feasible - property.states.length;
  return [
    h('h3', property.name, h('small', placeLink(property))),
    h('p', h('b', `PBCOV ${percent(scores.pbcov)}`), `, optimistic ${percent(scores.optimistic)}. `,
      `${number(scores.covered)} of ${counted(scores.feasible, 'feasible state')}; feasibility is ${property.feasibility}.`),
    table,
    property.notes.map(it => h('p.hint', `Note: ${it}.`)),
    property.infeasibleCount > 0 && fold(id, counted(property.infeasibleCount, 'infeasible state'), () =>
      truthTable(property.atoms.map(code), property.infeasible.map(it => row(it, 'infeasible')))),
    unlisted > 0 && h('p.hint', `${counted(unlisted, 'more missing state')} not listed.`),
  ];
}

const columnName = index => (index < 26 ? String.fromCharCode(65 + index) : `C${index + 1}`);

/** A table with a lettered column for each of `leaves`, and the key to the letters. Its last column stays in sight. */
function truthTable(leaves, rows) {
  const head = h('tr', leaves.map((it, index) => h('th', { title: it.textContent }, columnName(index))), h('th.outcome', 'Result'));
  return [
    h('dl.key', leaves.map((it, index) => [h('dt', columnName(index)), h('dd', it)])),
    h('div.scrolls', h('table.truth', h('thead', head), h('tbody', rows))),
  ];
}

const outcomeCell = (result, ...status) => h('td.outcome', h('div', h('span.result', result), ' ', h('span', status)));

const placeColumn = { name: 'Place', key: it => it.file * 1e7 + it.at[0], cell: placeLink };

function skippedPage() {
  const column = (name, key) => ({ name, key, cell: it => h('div.left', key(it)) });
  const columns = [placeColumn, column('Name', it => it.name), column('Lines', it => it.lines), column('Reason', it => it.reason)];
  const text = it => `${report.files[it.file].path}:${it.at[0]} ${it.name} ${it.reason}`;
  return [
    h('h1', 'Not measured', h('small', 'This code is in no total, neither as covered nor as missed.')),
    sortableTable('Items', columns, report.skipped, { text, hint: 'place, name or reason' }),
  ];
}

/** What some words mean. */
const terms = entries => h('dl.terms', entries.map(([term, meaning]) => h('div', h('dt', term), h('dd', meaning))));
