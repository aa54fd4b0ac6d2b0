// Navigation, the header and the keyboard.

/** Counts the calls of `render`, so that one which waited for data gives way to a later one. */
let renders = 0;

/** `index.js` calls this. */
function gbtStart(data) {
  setReport(data);
  fill(byId('controls'),
    h('button', { id: 'toggle-tests', 'aria-controls': 'tests', onclick: toggleTests }, 'Tests'),
    h('button', { onclick: toggleTheme, 'aria-label': 'Switch between light and dark' }, '◑ Theme'));
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', arrive);
  addEventListener('keydown', onKey);
  addEventListener('scroll', saveViewSoon, { capture: true, passive: true });
  addEventListener('click', leaving, { capture: true });
  arrive();
}

/** Before a link is followed, the view is saved for Back, and the link gets what lasts of it as it is now. */
function leaving({ target }) {
  const link = target.closest('a[href^="#"]');
  if (!link) return;
  const place = [...new URLSearchParams(link.getAttribute('href').slice(1))].filter(([key]) => !LASTING.includes(key));
  link.setAttribute('href', address(Object.fromEntries(place)));
  saveView();
}

function arrive() {
  const { state } = history;
  readView();
  drawTestPanel();
  render(() => {
    if (restoreScroll(state)) return;
    ['main', 'inspector'].forEach(id => byId(id)?.scrollTo(0, 0));
    const shown = view.has('show') && document.querySelector(`.table-${CSS.escape(view.get('show'))}`);
    if (shown) shown.scrollIntoView();
    else document.querySelector('.target, .row[aria-current]')?.scrollIntoView({ block: 'center' });
  });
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

/** Draws what the address names, and then calls `scroll`. Without that, the page stays where it is. */
async function render(scroll) {
  const mine = ++renders;
  const file = report.files.find(it => it.path === view.get('file'));
  const tabs = pages();
  const page = tabs.find(it => !file && it.key === view.get('page')) ?? tabs[0];
  document.documentElement.style.colorScheme = view.get('theme') ?? '';
  byId('main').setAttribute('aria-busy', 'true');
  readTicks();
  let failure;
  await Promise.resolve(file && load(file)).then(() => updateTotals(file ? [file] : report.files)).catch(error => (failure = error));
  if (mine !== renders) return;
  // The report may have been written again. If a reload does not bring the data, it is really missing.
  if (failure && !history.state?.reloaded) {
    history.replaceState({ reloaded: true }, '');
    return location.reload();
  }
  refill(byId('tabs'), tabs.map(it => h('a', { href: address({ page: it.key }), 'aria-current': it === page && 'page', 'data-key': it.key }, it.name)));
  document.title = `${file?.path ?? page.name} · ${report.title} · gbt`;
  drawFilter();
  showTests(view.has('panel') ? view.get('panel') === 'on' : report.tests.length > 0 && innerWidth >= (file ? 1700 : 1100));
  const scrolled = scrollState();
  if (file && !failure) {
    drawSource(file);
    selectLine(Number(view.get('line')));
  } else {
    source = null;
    const unknown = view.has('file') && !file && h('p.alert', 'This report has no file ', h('code', view.get('file')), '.');
    refill(byId('main'), h('div.page', failure ? h('p.alert', failure.message) : [unknown, page.draw()]));
  }
  if (scroll) scroll();
  else restoreScroll(scrolled);
  byId('main').removeAttribute('aria-busy');
}

function showTests(shown) {
  byId('tests').hidden = !shown;
  byId('toggle-tests').setAttribute('aria-expanded', String(shown));
}

function toggleTests() {
  const shown = byId('tests').hidden;
  showTests(shown);
  setView({ panel: shown ? 'on' : 'off' });
  if (shown) byId('tests').querySelector('input').focus();
}

function toggleTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
  setView({ theme: style.colorScheme });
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
