// The page of a section, such as the mutants, and one finding of it.

/** A finding, which opens to its details and its link. */
function findingText(section, finding, isOpen = false) {
  const { id, message, details, uncut, labels, code: source } = finding;
  const summary = [prose(message), labels.map(it => [' ', h('span.badge.plain', it)])];
  const run = runsOf(section).find(it => it.id === id);
  const content = () => [
    details.map(it => h(/^`+ ?[-+] /.test(it) ? `p.change.${/^`+ ?-/.test(it) ? 'bad' : 'good'}` : 'p', prose(it, uncut))),
    source && copyable(source),
    h('p.links', h('a', { href: address({ page: section.key, item: id }) }, 'Link to this'), run && h('a', { href: address({ page: section.key, run: id }) }, 'Diagram')),
  ];
  return h('div.left', details.length || source ? fold(id, summary, content, isOpen) : summary);
}

function findingsTable(section) {
  const isTarget = it => it.id === view.get('item');
  const place = { ...placeColumn, cell: it => [placeLink(it), it.function && h('small.function', it.function)] };
  const status = { name: 'Status', key: it => it.status, cell: it => badge(it.tone, it.status) };
  const what = { name: 'What', key: it => it.message, cell: it => findingText(section, it, isTarget(it)) };
  const rank = it => ['bad', 'neutral', 'good'].indexOf(it.tone);
  // An explanation can name other places, which a search for a place should not find.
  const facts = it => it.details.filter(line => !/:\d+/.test(line));
  const text = it => [`${report.files[it.file].path}:${it.at[0]}:${it.at[1]}`, it.id, it.function, it.status, it.message, it.labels, facts(it)].flat().join(' ');
  const worstFirst = findingsOf(section).sort((a, b) => rank(a) - rank(b));
  return sortableTable('Results', [place, status, what], worstFirst, { text, isTarget, hint: 'place, function, id or reason' });
}

function mutantsByFile({ key, findings, summary }) {
  const tally = its => Object.fromEntries([...Map.groupBy(its, it => it.status)].map(([status, same]) => [status, same.length]));
  const rows = [...Map.groupBy(findings, it => it.file)].map(([id, its]) => ({ file: report.files[id], ...tally(its) }));
  const score = ({ file, killed = 0, timeout = 0, survived = 0 }) => (file || summary.score ? [killed + timeout, killed + timeout + survived] : [0, 0]);
  const count = (name, status) => ({
    name,
    firstSign: -1,
    key: row => row[status] ?? 0,
    cell: ({ file, [status]: some }) => (
      some ? h('a', { href: address({ page: key, 'filter.results': `${file ? `${file.path}: ` : ''}${status}`, show: 'results' }) }, number(some)) : h('span.muted', '0')
    ),
  });
  const statuses = [['Survived', 'survived'], ['Killed', 'killed'], ['Timed out', 'timeout'], ['Accepted', 'accepted'], ['Unviable', 'unviable']];
  return sortableTable('Files', [
    { name: 'File', key: it => it.file.path, cell: ({ file }) => (file ? fileLink(file, null, qualified(file.path, '/')) : 'Total') },
    { name: 'Score', key: row => (score(row)[1] ? score(row)[0] / score(row)[1] : null), cell: row => ratioCell(score(row)) },
    ...statuses.filter(([, status], index) => index < 2 || rows.some(row => row[status])).map(it => count(...it)),
  ], rows, { footer: tally(findings) });
}

function sectionPage(section) {
  const { title, headline, terms: words, followsTicks } = summaryOf(section);
  return [
    h('h1', title, h('small', prose(headline), ticked.size > 0 && !followsTicks && '. This is for all tests, not only the ticked ones')),
    fold('terms', 'What the words mean', () => terms(words), section.plots.length > 0),
    section.key === 'mutants' && mutantsByFile(section),
    section.plots.length > 0 && h('div.plots', section.plots.map(scatterPlot)),
    section.diagrams && messageDiagrams(section),
    findingsTable(section),
  ];
}
