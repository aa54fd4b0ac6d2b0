// The page of one file: its source, with counts and gaps.

/** The criteria whose gaps are marked until the reader picks one. */
const MARKED_BY_DEFAULT = ['statement', 'branch', 'condition', 'mcdc', 'pattern'];

/** A file of more than `LONG_FILE` lines is laid out in groups, and only while they are in sight. */
const LONG_FILE = 1000;
const GROUP_LINES = 100;

/** The most notes beside a line. The inspector has them all. */
const MOST_NOTES = 3;

/** The file that is drawn, its rows, its lines with gaps, and its selected line. */
let source = null;

/** For each line, what is drawn on it besides its text. */
function annotate(file) {
  const lines = file.lines.map(() => ({ marks: [], notes: [] }));
  const each = (at, change) => lines.slice(at[0] - 1, at[2]).forEach((line, index) => change(line, at[0] + index));
  const first = (at, change) => lines[at[0] - 1] && change(lines[at[0] - 1]);
  const mark = (at, kind, note) => {
    each(at, (line, number) => line.marks.push([number === at[0] ? at[1] : 0, number === at[2] ? at[3] : Infinity, kind]));
    first(at, line => line.notes.push(h(`span.note.${kind}-note`, note)));
  };
  const isMine = it => it.file === file.id;
  report.skipped.filter(isMine).forEach(it => {
    each(it.at, line => (line.state = 'skipped'));
    first(it.at, line => line.notes.push(h('span.note', `not measured: ${it.reason}`)));
  });
  file.compiled.forEach(number => first([number], line => line.notes.push(h('span.note', 'run only by the compiler'))));
  const dead = file.functions.flatMap(owner => deadPlaces(owner));
  dead.forEach(at => each(at, line => (line.state = 'dead')));
  lineCounts(file.functions.flatMap(it => it.items)).forEach((count, number) => {
    first([number], line => Object.assign(line, { count, state: count ? 'covered' : 'missed' }));
  });
  for (const owner of file.functions) {
    const gaps = gapsOf(owner, lines).sort((a, b) => a.at[1] - b.at[1]);
    for (const { at, phrases } of gaps) {
      const isAlone = gaps.filter(it => it.at[0] === at[0]).length === 1;
      mark(at, 'gap', [!isAlone && [h('code', excerpt(file, at, 24)), ' '], phrases.join(', ')]);
      first(at, line => line.state !== 'missed' && (line.state = hasRun(file, at[0]) ? 'partial' : 'missed'));
    }
    owner.items.filter(it => !isCounted(it) && it.onLine).forEach(it => first(it.at, line => !file.compiled.has(it.at[0]) && line.notes.push(h('span.note', 'excluded'))));
    owner.squeeziness.filter(it => it.loss).forEach(it => first(it.at, line => it.loss[0] >= (line.loss?.[0] ?? 0) && (line.loss = it.loss)));
  }
  for (const section of report.sections) {
    for (const it of findingsOf(section).filter(it => isMine(it) && it.tone === 'bad')) {
      mark(it.at[0] === it.at[2] ? it.at : [it.at[0], it.at[1], it.at[0], Infinity], 'finding', ['◆ ', h('span', { title: section.summary.title }, it.status), ': ', prose(it.message)]);
    }
  }
  report.properties.filter(isMine).forEach(it => {
    const { covered, feasible, violating } = propertyScores(it);
    first(it.at, line => line.notes.push(h('span.note', violating > 0 && badge('bad', 'violated'), ` ${covered} of ${counted(feasible, 'state')}`)));
  });
  return lines;
}

const hasRun = (file, line) => runnersOf(file, line)?.some(([test]) => counts(test));

/** The function, if it never ran, or else its statements that never started. */
function deadPlaces(owner) {
  return owner.items.filter(it => it.onLine && !it.count && !it.exempt).map(it => it.at);
}

/** The places with gaps under the marked criteria, leaving out those that follow from another. */
function gapsOf(owner, lines) {
  if (owner.items.some(it => it.criterion === CRITERION.function && !it.count)) return [];
  const marked = picked() == null ? MARKED_BY_DEFAULT.map(key => CRITERION[key]) : [picked()];
  const dead = deadPlaces(owner);
  const missed = owner.items.filter(it => !it.count && !it.exempt && marked.includes(it.criterion));
  const isNews = it => (it.onLine ? lines[it.at[0] - 1]?.count > 0 : !dead.some(at => within(it.at, at)));
  // With several conditions, their own gaps say why a branch was missed. With one, the branch says it all.
  const forks = new Set(missed.filter(it => it.criterion === CRITERION.branch).map(it => String(it.at)));
  const hidden = new Set(picked() == null ? owner.decisions.filter(it => forks.has(String(it.at))).map(it => (
    it.conditions.length > 1 ? `branch ${it.at}` : `condition ${it.conditions[0]}`
  )) : []);
  const kind = it => (it.criterion === CRITERION.branch ? 'branch' : 'condition');
  const shown = missed.filter(it => isNews(it) && !hidden.has(`${kind(it)} ${it.at}`));
  return [...Map.groupBy(shown, it => String(it.at)).values()].map(items => {
    const goals = new Set(items.map(it => it.goal));
    ['true', 'false'].forEach(value => goals.has(value) && goals.delete(`decided while ${value}`));
    const phrases = goals.has('true') && goals.has('false') ? ['never evaluated'] : [...goals].map(goal => `never ${goal}`);
    return { at: items[0].at, phrases };
  });
}

const fewOf = notes => (notes.length > MOST_NOTES ? [notes.slice(0, MOST_NOTES - 1), h('span.note', `and ${notes.length - MOST_NOTES + 1} more`)] : notes);

function sourceRow(file, line, index) {
  const text = file.lines[index];
  const indent = text.length - text.trimStart().length;
  const offset = column => (column ? [...text].slice(0, column - 1).join('').length : indent);
  const marks = line.marks.map(([from, to, kind]) => [offset(from), offset(to), kind]);
  const sign = { missed: '✗ ', partial: '◐ ' }[line.state] ?? '';
  const row = h(`div.row.${line.state ?? 'plain'}`,
    h('span.line', `${file.changed.has(index + 1) ? '+' : ''}${index + 1}`),
    h('span.count', sign + (line.count == null ? '' : compact(line.count))),
    h('span.text', { style: `--hang:${Math.min(indent, 24) + 4}ch` }, styled(text, [...file.colours[index], ...marks]), fewOf(line.notes)),
    line.loss && h('span.loss', { title: `${line.loss[0].toFixed(2)} bits lost in ${counted(line.loss[2], 'observation')}` },
      `${line.loss[0].toFixed(1)} bits, n=${compact(line.loss[2])} `, bar(line.loss[1], 'squeeze')));
  row.dataset.line = index + 1;
  return row;
}

function drawSource(file) {
  file.colours ??= highlight(file.lines);
  file.functions.forEach(recount);
  const lines = annotate(file);
  const rows = lines.map((line, index) => sourceRow(file, line, index));
  const groups = Map.groupBy(rows, (_, index) => Math.floor(index / GROUP_LINES));
  const group = its => h('div.group', { style: `contain-intrinsic-height: auto ${its.length * 20}px` }, its);
  const isDead = line => ['missed', 'dead'].includes(line?.state);
  const startsGap = (line, index) => line.marks.length || (line.state === 'missed' && !isDead(lines[index - 1]));
  if (source?.file !== file) drawSourceFrame();
  source = { file, rows, gaps: lines.flatMap((line, index) => (startsGap(line, index) ? [index + 1] : [])), line: null };
  byId('source').classList.toggle('long', rows.length > LONG_FILE);
  fill(byId('source'), [...groups.values()].map(group), !rows.length && h('p.page', 'The text of this file could not be read.'));
  refill(byId('file-head'), fileHead(file));
}

function drawSourceFrame() {
  const onclick = event => {
    const line = event.target.closest('.row')?.dataset.line;
    if (line) goToLine(Number(line));
  };
  fill(byId('main'), h('div.file',
    h('div', { id: 'file-head' }),
    h('div', { id: 'source', tabindex: 0, role: 'region', 'aria-label': 'Source. The arrow keys select a line.', onclick }),
    h('aside', { id: 'inspector', 'aria-label': 'The selected line', 'aria-live': 'polite' })));
  byId('source').focus({ preventScroll: true });
}

function fileHead(file) {
  const onchange = event => pick(event.target.value === '' ? null : Number(event.target.value));
  const options = measuredCriteria().map(it => h('option', { value: it.index, selected: picked() === it.index }, it.name));
  return [
    h('h1', qualified(file.path, '/')),
    file.totals && ratioColumns().map(it => h('div.figure', h('span.label', it.name), it.cell(file))),
    h('label.marks', h('span.label', 'Mark gaps in'), h('select', { onchange, 'data-key': 'marks' }, h('option', { value: '' }, 'Branches and MC/DC'), options)),
    h('button', { onclick: () => goToGap(1), disabled: !source.gaps.length, 'data-key': 'next' }, source.gaps.length ? `Next of ${counted(source.gaps.length, 'gap')}` : 'No gaps'),
  ];
}

/** Selects `line`, or none, and scrolls to it if it is out of sight. */
function selectLine(line, scroll) {
  source.rows[source.line - 1]?.removeAttribute('aria-current');
  const row = source.rows[line - 1];
  source.line = row ? line : null;
  row?.setAttribute('aria-current', 'true');
  refill(byId('inspector'), row ? inspectLine(source.file, line) : legend(source.file));
  if (row && scroll) row.scrollIntoView({ block: scroll });
}

function goToLine(line, scroll = 'nearest') {
  if (!source.rows[line - 1]) return;
  const isNew = line !== source.line;
  setView({ line, ...(isNew && { 'rows.runners': null }) }, saveViewSoon);
  selectLine(line, scroll);
  if (isNew) byId('inspector').scrollTop = 0;
}

function goToGap(direction) {
  const gaps = direction > 0 ? source.gaps : source.gaps.toReversed();
  goToLine(gaps.find(line => (line - source.line) * direction > 0) ?? gaps[0], 'center');
}
