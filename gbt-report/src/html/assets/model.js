// The data, and coverage for the tests that are ticked. `index.rs` and `file.rs` describe what is loaded.

/** What `gbtStart` was given. */
let report;

/** The ids of the ticked tests. With none, all tests count. */
const ticked = new Set();
const counts = test => !ticked.size || ticked.has(test);

/** The index of each criterion, by its key. */
const CRITERION = {};

const testsById = new Map();
const loading = new Map();

function setReport(data) {
  report = data;
  report.criteria.forEach((it, index) => (CRITERION[it.key] = it.index = index));
  report.tests.forEach(it => testsById.set(it.id, it));
  report.files.forEach((file, id) => {
    file.id = id;
    file.functions = file.functions.map(([name, line, totals, loss]) => ({ name, line, totals, loss, file }));
  });
}

/** Resolves once `file` has its text and its functions have their items. */
function load(file) {
  if (!loading.has(file)) {
    const src = `${document.body.dataset.folder}/${report.scripts[file.id]}`;
    loading.set(file, new Promise((onload, fail) => {
      const onerror = () => fail(new Error(`${src} is missing. Keep the report's folder whole, or write the report again.`));
      document.head.append(h('script', { src, onload, onerror }));
    }));
  }
  return loading.get(file);
}

/** The script of each file calls this. */
function gbtFile({ id, lines, changed, compiled, who, runners, goals, functions }) {
  const file = Object.assign(report.files[id], { lines, who, runners, changed: new Set(changed), compiled: new Set(compiled) });
  functions.forEach((loaded, index) => {
    const owner = Object.assign(file.functions[index], loaded);
    owner.decisions = loaded.decisions.map(it => ({
      ...it,
      rows: it.rows.map(([letters, outcome, effective, column]) => ({ letters, outcome, effective, column })),
    }));
    owner.items = loaded.items.map(([criterion, at, goal, column, exempt, onLine]) => (
      { criterion, at, goal: goals[goal], column, exempt, onLine, owner }
    ));
  });
}

/** Each test that ran `line` of a loaded file, with how often, as `cargo gbt who` has it. Without measured code there, null. */
const runnersOf = (file, line) => file.runners[file.who[line - 1]] ?? null;

const before = (line, column, otherLine, otherColumn) => line < otherLine || (line === otherLine && column < otherColumn);
const within = (at, outer) => !before(at[0], at[1], outer[0], outer[1]) && before(at[0], at[1], outer[2], outer[3]);
const touches = (at, line) => at[0] <= line && line <= at[2];
const isCounted = item => item.count > 0 || !item.exempt;
const ratio = (totals, criterion) => [totals[2 * criterion], totals[2 * criterion + 1]];
const noTotals = () => new Array(2 * report.criteria.length).fill(0);
const sumTotals = parts => parts.reduce((sum, part) => sum.map((value, index) => value + part[index]), noTotals());

/** The condition for which two rows of a truth table are an independence pair, or -1. */
function independent(a, b) {
  const differ = [...a.letters].flatMap((it, index) => (it + b.letters[index]).match(/TF|FT/) ? [index] : []);
  return a.outcome !== b.outcome && differ.length === 1 ? differ[0] : -1;
}

/** Gives each item and each truth table's row of a loaded function its `count` for the ticked tests. */
function recount(owner) {
  const sums = [];
  for (const [test, columns] of owner.visits) {
    if (counts(test)) columns.forEach((count, column) => (sums[column] = (sums[column] ?? 0) + count));
  }
  // An independence pair can come from two tests, so its count is no sum.
  const pairs = new Map();
  for (const decision of owner.decisions) {
    decision.rows.forEach(row => (row.count = sums[row.column] ?? 0));
    const seen = decision.rows.filter(row => row.count);
    decision.pairs = decision.conditions.map(() => 0);
    seen.forEach((a, index) => seen.slice(index + 1).map(b => independent(a, b)).forEach(it => it >= 0 && decision.pairs[it]++));
    decision.conditions.forEach((at, index) => pairs.set(String(at), decision.pairs[index]));
  }
  for (const item of owner.items) {
    item.count = (item.criterion === CRITERION.mcdc_unique_cause ? pairs.get(String(item.at)) : sums[item.column]) ?? 0;
  }
}

/** Each line that counts, with the highest count of the items that start on it. */
function lineCounts(items) {
  const lines = new Map();
  for (const item of items) {
    if (item.onLine && isCounted(item)) lines.set(item.at[0], Math.max(item.count, lines.get(item.at[0]) ?? 0));
  }
  return lines;
}

function totalsOf(items) {
  const totals = noTotals();
  const add = (criterion, count) => {
    totals[2 * criterion] += count > 0;
    totals[2 * criterion + 1]++;
  };
  items.filter(isCounted).forEach(item => add(item.criterion, item.count));
  lineCounts(items).forEach(count => add(CRITERION.line, count));
  return totals;
}

/** Sets `shown`, the totals for the ticked tests, on `files` and their functions. */
async function updateTotals(files) {
  const visited = new Set([...ticked].flatMap(id => testsById.get(id).files));
  if (ticked.size) await Promise.all(files.filter(it => visited.has(it.id) || it.ranExempt).map(load));
  for (const file of files.filter(it => it.totals)) {
    if (ticked.size && file.lines) {
      file.functions.forEach(recount);
      file.functions.forEach(it => (it.shown = totalsOf(it.items)));
      file.shown = totalsOf(file.functions.flatMap(it => it.items));
    } else {
      const shown = totals => (ticked.size ? totals.map((value, index) => (index % 2 ? value : 0)) : totals);
      [file, ...file.functions].forEach(it => (it.shown = shown(it.totals)));
    }
  }
}

/** The findings of `section`, as they stand for the ticked tests. */
function findingsOf(section) {
  return section.findings.flatMap(it => {
    if (!it.witnesses || it.witnesses.tests.some(counts)) return [it];
    const [tone, status] = it.witnesses.without ?? [];
    return tone ? [{ ...it, tone, status, details: [] }] : [];
  });
}

/** The runs of `section` that have a diagram, of the ticked tests. */
const runsOf = section => section.diagrams?.runs.filter(run => run.tests.some(counts)) ?? [];

/** The score and the headline of `section` for the ticked tests, and whether they follow the ticks at all. */
function summaryOf(section) {
  const followsTicks = Boolean(section.diagrams);
  if (!followsTicks || !ticked.size) return { ...section.summary, followsTicks };
  const score = [findingsOf(section).filter(it => it.witnesses?.scores && it.tone === 'good').length, section.summary.score[1]];
  const failing = runsOf(section).reduce((sum, run) => sum + (run.failure?.orders ?? 0), 0);
  const headline = `${score[0]} of ${counted(score[1], 'pair')} covered${failing ? `, ${counted(failing, 'failing order')}` : ''}`;
  return { ...section.summary, score, headline, followsTicks };
}

/** The covered states of a property for the ticked tests, and both PBCOV scores. */
function propertyScores(property) {
  const covered = property.states.filter(state => state.tests.some(counts));
  const violating = covered.filter(state => !state.holds).length;
  const feasible = property.feasibleTrue + property.feasibleFalse;
  const score = (part, whole) => (whole ? Math.log1p(part) / Math.log1p(whole) : null);
  return {
    covered: covered.length,
    feasible,
    violating,
    pbcov: score(covered.length, feasible),
    optimistic: violating ? null : score(covered.length, property.feasibleTrue),
  };
}

/** The text at a place, on one line and no longer than `limit`. */
function excerpt(file, [line, column, endLine, endColumn], limit = 60) {
  const parts = file.lines.slice(line - 1, Math.min(endLine, line + limit)).map((text, index) => (
    [...text].slice(index ? 0 : column - 1, line + index === endLine ? endColumn - 1 : undefined).join('').trim()
  ));
  const text = [...parts.join(' ')];
  return text.length > limit ? `${text.slice(0, limit).join('')}…` : text.join('');
}

/** The code at a place, which opens to its whole text if it is longer than `limit`. */
function codeAt(file, at, limit) {
  const [short, whole] = [limit, Infinity].map(it => excerpt(file, at, it));
  return openable(code(short), short !== whole && whole);
}
