// Building blocks of the page. Strings enter the document only here, and only as text.

/** The rows of a long list that are drawn before the reader asks for more. */
const PAGE_ROWS = 200;

/** An element. `tag` may end in classes, as in `td.number`. Children may be nested lists, or absent. */
function h(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (key.startsWith('on')) element.addEventListener(key.slice(2), value);
      else if (value !== false && value != null) element.setAttribute(key, value);
    }
  }
  return fill(element, children);
}

/** Replaces the content of `element`. */
function fill(element, ...children) {
  element.textContent = '';
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) element.append(child);
  }
  return element;
}

/** Like `fill`, but if the element with the focus has a successor with its `data-key`, that one gets it. */
function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const byId = id => document.getElementById(id);
const number = value => value.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const compact = new Intl.NumberFormat('en', { notation: 'compact' }).format;
const matching = query => text => text.toLowerCase().includes(query.toLowerCase());

/** A sentence in which code stands between backticks. */
const prose = text => text.split('`').map((part, index) => (index % 2 ? h('code', part) : part));

/** Only all is 100%, and only nothing is 0%. */
function percent(share) {
  if (share == null || Number.isNaN(share)) return '–';
  if (share === 0 || share === 1) return `${share * 100}%`;
  return `${Math.min(99.9, Math.max(0.1, share * 100)).toFixed(1)}%`;
}

const grade = share => (share >= 0.9 ? 'good' : share >= 0.6 ? 'middling' : 'bad');

function bar(share, tone = grade(share)) {
  return h(`span.bar.${tone}`, { 'aria-hidden': true }, h('span', { style: `width:${(share || 0) * 100}%` }));
}

function ratioCell([covered, total]) {
  if (!total) return h('span.ratio.none', '–');
  const share = covered / total;
  return h('span.ratio', h('b', percent(share)), h('small', `${number(covered)}/${number(total)}`), bar(share));
}

const badge = (tone, text) => h(`span.badge.${tone}`, { good: '✓ ', bad: '✗ ', middling: '◐ ' }[tone], text);

/** Calls `draw` with the first page of `all`, and again with more each time that the reader asks. */
function paged(all, draw, shown = PAGE_ROWS) {
  const onclick = () => paged(all, draw, shown * 4);
  const left = all.length - shown;
  draw(all.slice(0, shown), left > 0 && h('button.more', { onclick, 'data-key': 'more' }, `Show more (${number(left)} left)`));
}

/** How each table is sorted and filtered, by its name. It outlives the table, which is often redrawn. */
const tableStates = new Map();

/**
 * A table that sorts by any column and filters by the first.
 * A column has a `name`, a `key` to sort rows by (null sorts last), and a `cell`.
 */
function sortableTable(name, columns, rows, footer) {
  if (!tableStates.has(name)) tableStates.set(name, { column: null, sign: 1, query: '' });
  const view = tableStates.get(name);
  const holder = h('div.card.scrolls');
  const tableRow = row => h('tr', columns.map((it, index) => h(index ? 'td' : 'th', index ? {} : { scope: 'row' }, it.cell(row))));
  const heading = column => {
    const sorted = view.column === column.name;
    const onclick = () => {
      Object.assign(view, { column: column.name, sign: sorted ? -view.sign : column.firstSign ?? 1 });
      draw();
    };
    const order = sorted && (view.sign > 0 ? 'ascending' : 'descending');
    return h('th', { scope: 'col', 'aria-sort': order }, h('button', { onclick, 'data-key': `${name} ${column.name}` }, column.name));
  };
  function draw() {
    const kept = rows.filter(row => matching(view.query)(String((columns[0].text ?? columns[0].key)(row))));
    const key = columns.find(it => it.name === view.column)?.key;
    if (key) kept.sort((a, b) => compareKeys(key(a), key(b), view.sign));
    paged(kept, (some, more) => {
      const parts = [h('thead', h('tr', columns.map(heading))), h('tbody', some.map(tableRow)), footer && h('tfoot', tableRow(footer))];
      refill(holder, h('table.totals', parts), more);
    });
  }
  draw();
  const oninput = event => {
    view.query = event.target.value;
    draw();
  };
  const label = `Filter ${name.toLowerCase()}`;
  const search = rows.length > 12 && h('input', { type: 'search', placeholder: label, 'aria-label': label, value: view.query, oninput });
  return h('section', h('div.heading', h('h2', name, h('small', number(rows.length))), search), holder);
}

function compareKeys(a, b, sign) {
  if (a == null || b == null) return (a == null) - (b == null);
  return sign * (a < b ? -1 : a > b ? 1 : 0);
}
