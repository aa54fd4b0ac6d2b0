// Navigation, the header and the keyboard.

/** Whether the reader has shown or hidden the tests. Until then, the page decides by its room. */
let testsWanted = null;

/** Counts the calls of `render`, so that one which waited for data gives way to a later one. */
let renders = 0;

/** `index.js` calls this. */
function gbtStart(data) {
  setReport(data);
  fill(byId('controls'),
    h('button', { id: 'toggle-tests', 'aria-controls': 'tests', onclick: toggleTests }, 'Tests'),
    h('button', { onclick: toggleTheme, 'aria-label': 'Switch between light and dark' }, '◑ Theme'));
  drawTestPanel();
  addEventListener('hashchange', () => render(true));
  addEventListener('keydown', onKey);
  render(true);
}

function pages() {
  const hasCoverage = measuredFiles().length > 0 || !report.sections.length;
  return [
    hasCoverage && { key: 'files', name: 'Overview', draw: overviewPage },
    hasCoverage && { key: 'functions', name: 'Functions', draw: functionsPage },
    report.properties.length && { key: 'properties', name: 'Properties', draw: propertiesPage },
    ...report.sections.map(it => ({ key: it.key, name: it.summary.title, draw: () => sectionPage(it) })),
    report.skipped.length && { key: 'skipped', name: `Not measured (${number(report.skipped.length)})`, draw: skippedPage },
  ].filter(Boolean);
}

/** Draws what the address names. `moved` says that the address changed, and not just a tick or a choice. */
async function render(moved = false) {
  const mine = ++renders;
  const address = new URLSearchParams(location.hash.slice(1));
  const file = report.files.find(it => it.path === address.get('file'));
  const page = file ? null : pages().find(it => it.key === address.get('page')) ?? pages()[0];
  byId('main').setAttribute('aria-busy', 'true');
  let failure;
  await Promise.resolve(file && load(file)).then(() => updateTotals(file ? [file] : report.files)).catch(error => (failure = error));
  if (mine !== renders) return;
  refill(byId('tabs'), pages().map(it => h('a', { href: `#page=${it.key}`, 'aria-current': it === page && 'page', 'data-key': it.key }, it.name)));
  document.title = `${file?.path ?? page.name} · ${report.title} · gbt`;
  drawFilter();
  showTests(testsWanted ?? (report.tests.length > 0 && innerWidth >= (file ? 1700 : 1100)));
  if (file && !failure) {
    drawSource(file);
    selectLine(Number(address.get('line')), moved && 'center');
  } else {
    source = null;
    refill(byId('main'), h('div.page', failure ? h('p.alert', failure.message) : page.draw()));
    if (moved) byId('main').scrollTop = 0;
  }
  byId('main').removeAttribute('aria-busy');
}

function showTests(shown) {
  byId('tests').hidden = !shown;
  byId('toggle-tests').setAttribute('aria-expanded', String(shown));
}

function toggleTests() {
  testsWanted = byId('tests').hidden;
  showTests(testsWanted);
  if (testsWanted) byId('tests').querySelector('input').focus();
}

function toggleTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.('input[type=search], select')) return;
  const step = by => () => goToLine(source.line ? source.line + by : 1);
  const inSource = event.target === byId('source') && { ArrowDown: step(1), ArrowUp: step(-1) };
  const inFile = source && { j: step(1), k: step(-1), n: () => goToGap(1), p: () => goToGap(-1) };
  const action = { t: toggleTests, ...inFile, ...inSource }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}
