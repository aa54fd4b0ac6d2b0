// The panel beside the source, which says all that is known about one line.

function inspectLine(file, line) {
  const holders = file.functions.filter(it => touches(it.at, line));
  const items = holders.flatMap(it => it.items);
  const here = it => it.file === file.id && touches(it.at, line);
  const decisions = holders.flatMap(it => it.decisions).filter(it => touches(it.at, line));
  const squeezes = holders.flatMap(it => it.squeeziness).filter(it => it.at[0] === line);
  const findings = report.sections.map(it => [it, findingsOf(it).filter(it => it.file === file.id && it.at[0] === line)]);
  const finding = section => it => h('div.finding', badge(it.tone, it.status), findingText(section, it));
  const part = (title, content) => content.length > 0 && h('section', h('h3', title), content);
  return [
    h('h2', `Line ${line}`, h('small', holders.at(-1)?.name)),
    report.skipped.filter(here).map(it => h('p', badge('neutral', 'not measured'), ' ', it.reason)),
    decisions.map(it => h('section', h('h3', 'Decision'), decisionTable(file, it))),
    findings.map(([section, its]) => part(section.summary.title, its.sort((a, b) => (b.tone === 'bad') - (a.tone === 'bad')).map(finding(section)))),
    report.properties.filter(here).map(it => h('section', propertyCard(it))),
    file.compiled.has(line) ? h('p.hint', 'Only the compiler runs this line.') : !report.skipped.some(here) && testsOfLine(file, line),
    part('Counts', itemCounts(file, items.filter(it => it.at[0] === line))),
    part(ticked.size ? 'Squeeziness, over all tests' : 'Squeeziness', squeezes.map(it => squeezeCard(file, it))),
  ];
}

function testsOfLine(file, line) {
  const runners = runnersOf(file, line);
  if (!runners) return h('p.hint', 'No measured code is on this line.');
  const list = h('div.list');
  const row = ([id, count]) => testRow(testsById.get(id), h('small.runs', `${number(count)}×`));
  paged('runners', runners, (some, more) => refill(list, some.map(row), more), 8);
  return h('section.ran', h('h3', runners.length ? `Run by ${counted(runners.length, 'test')}` : 'No test runs this line'), list);
}

function itemCounts(file, items) {
  const result = it => {
    if (it.count) return h('span.badge.plain', it.goal, ' ', h('b', `${number(it.count)}×`));
    return it.exempt ? badge('neutral', `${it.goal}: excluded`) : badge('bad', `never ${it.goal}`);
  };
  const places = [...Map.groupBy(items, it => String(it.at)).values()].sort((a, b) => a[0].at[1] - b[0].at[1]);
  return places.map(its => h('div.place',
    codeAt(file, its[0].at, 38),
    h('dl.key', [...Map.groupBy(its, it => it.criterion)].map(([criterion, same]) => [
      h('dt', report.criteria[criterion].key.replace('mcdc_', '').replace('_', ' ')),
      h('dd', same.map(it => [result(it), ' '])),
    ]))));
}

function decisionTable(file, decision) {
  const seen = decision.rows.filter(row => row.count);
  const isShown = (index, letter) => seen.some(row => row.letters[index] === letter && row.effective.includes(index));
  const tableRow = row => {
    const masking = row.effective.filter(index => !isShown(index, row.letters[index]));
    const pairing = seen.map(other => independent(row, other)).filter(index => index >= 0 && !decision.pairs[index]);
    const names = [...new Set([...masking, ...pairing])].sort((a, b) => a - b).map(columnName).join(', ');
    const status = row.count ? badge('good', `seen ${compact(row.count)}×`)
      : masking.length ? badge('bad', `missing, for ${names}`)
      : pairing.length ? badge('middling', `would pair ${names}`)
      : h('span.muted', 'not needed');
    const values = [...row.letters].map((it, index) => h(row.effective.includes(index) ? 'td.effective' : 'td.muted', it));
    return h(masking.length ? 'tr.missing' : 'tr', values, outcomeCell(String(row.outcome), status));
  };
  const rows = decision.rows.map(tableRow);
  const hints = [
    ['missing, for', 'A row that is missing for a condition would show that this condition decides the result, as MC/DC asks.'],
    ['would pair', 'A row that would pair a condition differs from one that was seen only in that condition and in the result, as unique-cause MC/DC asks.'],
  ];
  return [
    truthTable(decision.conditions.map(at => codeAt(file, at, 60)), rows),
    decision.conditions.length > 1 && [
      h('p.hint', 'An underlined value decides the result; “-” is not evaluated.'),
      hints.filter(([words]) => rows.some(row => row.textContent.includes(words))).map(([, hint]) => h('p.hint', hint)),
    ],
  ];
}

function squeezeCard(file, { at, point, loss, limits }) {
  const [bits, share, observations, outputs] = loss ?? [];
  return h('div.place',
    point ? codeAt(file, at, 38) : 'The arguments',
    loss && h('p', bar(share, 'squeeze'), h('b', ` ${bits.toFixed(2)} bits lost`), `: ${counted(observations, 'observation')}, ${counted(outputs, 'output')}`),
    limits.map(it => h('p.hint', prose(it))));
}

function legend(file) {
  const entries = [
    [h('span.sample.covered', '12'), 'The line ran 12 times.'],
    [h('span.sample.partial', '◐ 12'), ['It ran, but the ', h('span.gap', 'marked part'), ' has a gap.']],
    [h('span.sample.missed', '✗ 0'), 'It never ran.'],
    ...(file.functions.some(it => it.squeeziness.length)
      ? [[bar(0.6, 'squeeze'), 'Squeeziness: the bits of a value that the output forgets. The more, the better a fault can hide there.']]
      : []),
    [[h('kbd', '↑'), h('kbd', '↓')], 'Move by line.'],
    [[h('kbd', 'n'), h('kbd', 'p')], 'Go to the next or previous gap.'],
    [h('kbd', 't'), 'Show or hide the tests.'],
  ];
  const functionRow = it => h('div.test', fileLink(file, it.line, it.name.split('::').slice(-2).join('::')), h('small.runs', percent(ratio(it.shown, CRITERION.line).reduce((a, b) => a / b))));
  return [
    h('h2', 'Click a line'),
    h('p.hint', 'to see its tests, its counts and its truth table.'),
    h('dl.key.legend', entries.map(([sample, meaning]) => [h('dt', sample), h('dd', meaning)])),
    file.functions.length > 0 && h('section', h('h3', 'Lines covered, by function'), file.functions.map(functionRow)),
  ];
}
