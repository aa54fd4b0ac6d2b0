// The pages other than a file's source.

const MAIN_CRITERIA = ['function', 'line', 'branch', 'mcdc'];

/** The missing states of a property that are drawn before the reader asks for more. */
const MISSING_STATES_SHOWN = 6;

/** The criterion that the reader picked: tables add it as a column, and source marks its gaps. */
let picked = null;

function pick(criterion) {
  picked = criterion;
  render();
}

const fileLink = (file, line, ...label) => h('a', { href: `#${new URLSearchParams({ file: file.path, ...(line && { line }) })}` }, label);
const placeLink = ({ file, at }) => fileLink(report.files[file], at[0], `${report.files[file].path}:${at[0]}`);
const measuredFiles = () => report.files.filter(it => it.totals);
const measuredCriteria = () => report.criteria.filter(it => it.measured);

/** A name whose part up to the last `separator` is muted. */
function qualified(name, separator) {
  const cut = name.lastIndexOf(separator) + separator.length;
  return name.includes(separator) ? [h('span.muted', name.slice(0, cut)), name.slice(cut)] : name;
}

function ratioColumns(keys = MAIN_CRITERIA) {
  const criteria = new Set([...keys.map(key => CRITERION[key]), ...(picked == null ? [] : [picked])]);
  return [...criteria].map(index => ({
    name: report.criteria[index].name,
    key: row => {
      const [covered, total] = ratio(row.shown, index);
      return total ? covered / total : null;
    },
    cell: row => ratioCell(ratio(row.shown, index)),
  }));
}

function tile(tag, attributes, name, [covered, total]) {
  return h(`${tag}.tile.card`, attributes,
    h('span.label', name),
    h('b', percent(covered / total)),
    h('small', total ? `${number(covered)} of ${number(total)}` : 'no items'),
    bar(covered / total));
}

function overviewPage() {
  const files = measuredFiles();
  const all = { shown: sumTotals(files.map(it => it.shown)) };
  const criterionTile = ({ index, key, name }) => tile('button', {
    'aria-pressed': String(picked === index),
    'data-key': `tile ${key}`,
    onclick: () => pick(picked === index ? null : index),
  }, name, ratio(all.shown, index));
  const sectionTile = ({ key, summary }) => summary.score && tile('a', { href: `#page=${key}`, title: summary.headline }, summary.title, summary.score);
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
    h('p.hint', 'Pick a criterion to add it to the tables and mark its gaps in the source.'),
    crates.length > 1 && sortableTable('Crates', [{ name: 'Crate', key: it => it.name, cell: it => it.name }, ...ratioColumns()], crates),
    sortableTable('Files', [{ name: 'File', key: it => it.path, cell: fileCell }, ...ratioColumns()], files, all),
    h('p.hint', `Written by gbt ${report.version}.`),
  ];
}

function alerts() {
  const failed = report.tests.filter(it => it.outcome === 'failed' && counts(it.id));
  const violated = report.properties.filter(it => propertyScores(it).violating);
  const some = list => [list.slice(0, 5).map(it => [' ', h('code', it.name)]), list.length > 5 && ` and ${list.length - 5} more`];
  return [
    failed.length > 0 && h('p.alert', badge('bad', 'Failed'), some(failed)),
    violated.length > 0 && h('p.alert', badge('bad', 'Violated'), h('a', { href: '#page=properties' }, some(violated))),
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
  return sortableTable('Functions', columns, functions);
}

const propertiesPage = () => [h('h1', 'Properties'), report.properties.map(it => h('section.card.padded', propertyCard(it)))];

function propertyCard(property) {
  const scores = propertyScores(property);
  const row = (state, ...status) =>
    h('tr', [...state.letters].map(it => h('td', it)), h('td.outcome', state.holds ? 'holds' : 'fails'), h('td.left', status));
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
  paged(property.states, (some, more) => refill(table, truthTable(property.atoms, some.map(stateRow)), more), firstRows);
  const unlisted = scores.feasible - property.states.length;
  return [
    h('h3', property.name, h('small', placeLink(property))),
    h('p', h('b', `PBCOV ${percent(scores.pbcov)}`), `, optimistic ${percent(scores.optimistic)}. `,
      `${number(scores.covered)} of ${counted(scores.feasible, 'feasible state')}; feasibility is ${property.feasibility}.`),
    table,
    property.notes.map(it => h('p.hint', `Note: ${it}.`)),
    property.infeasibleCount > 0 && h('details', h('summary', counted(property.infeasibleCount, 'infeasible state')),
      truthTable(property.atoms, property.infeasible.map(it => row(it, 'infeasible')))),
    unlisted > 0 && h('p.hint', `${counted(unlisted, 'more missing state')} not listed.`),
  ];
}

const columnName = index => (index < 26 ? String.fromCharCode(65 + index) : `C${index + 1}`);

/** A table with a lettered column for each of `leaves`, and the key to the letters. */
function truthTable(leaves, rows) {
  const head = h('tr', leaves.map((it, index) => h('th', { title: it }, columnName(index))), h('th.outcome', 'Result'), h('th'));
  return [
    h('dl.key', leaves.map((it, index) => [h('dt', columnName(index)), h('dd', code(it))])),
    h('div.scrolls', h('table.truth', h('thead', head), h('tbody', rows))),
  ];
}

const placeColumn = {
  name: 'Place',
  key: it => it.file * 1e7 + it.at[0],
  text: it => `${report.files[it.file].path} ${it.status ?? it.name} ${it.message ?? it.reason}`,
  cell: placeLink,
};

function findingText({ message, details, code: source }) {
  if (!details.length) return h('div.left', prose(message));
  return h('details.left', h('summary', prose(message)), details.map(it => h('p', prose(it))), source && copyable(source));
}

function copyable(source) {
  const block = h('pre', source);
  const onclick = ({ target }) => {
    getSelection().selectAllChildren(block);
    navigator.clipboard?.writeText(source).then(() => (target.textContent = 'Copied'), () => {});
  };
  return h('div.copyable', block, h('button', { onclick, type: 'button' }, 'Copy'));
}

function sectionPage({ summary, plots, findings, diagrams }) {
  const status = { name: 'Status', key: it => it.status, cell: it => h('div.left', badge(it.tone, it.status)) };
  const worstFirst = findings.toSorted((a, b) => (b.tone === 'bad') - (a.tone === 'bad'));
  return [
    h('h1', summary.title, h('small', prose(summary.headline))),
    plots.length > 0 && h('div.plots', plots.map(scatterPlot)),
    diagrams && messageDiagrams(diagrams),
    sortableTable('Results', [placeColumn, status, { name: 'What', key: it => it.message, cell: findingText }], worstFirst),
  ];
}

function skippedPage() {
  const text = (name, key) => ({ name, key, cell: it => h('div.left', key(it)) });
  return [
    h('h1', 'Not measured', h('small', 'This code is in no total, neither as covered nor as missed.')),
    sortableTable('Items', [placeColumn, text('Name', it => it.name), text('Lines', it => it.lines), text('Reason', it => it.reason)], report.skipped),
  ];
}
