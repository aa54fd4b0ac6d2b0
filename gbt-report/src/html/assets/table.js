// Long lists, and tables that sort and filter.

/** The rows of a long list that are drawn before the reader asks for more. */
const PAGE_ROWS = 200;

/** Calls `draw` with the first page of `all`, and again with more each time that the reader asks. */
function paged(name, all, draw, first = PAGE_ROWS) {
  const shown = Math.max(first, Number(view.get(`rows.${name}`)) || 0);
  const onclick = () => {
    setView({ [`rows.${name}`]: shown * 4 });
    paged(name, all, draw, first);
  };
  const left = all.length - shown;
  draw(all.slice(0, shown), left > 0 && h('button.more', { onclick, 'data-key': 'more' }, `Show more (${number(left)} left)`));
}

/**
 * A table that sorts by any column. A column has a `name`, a `key` to sort rows by (null sorts last), and a `cell`.
 * The filter reads the `text` of each row, or else its first key. The row that `isTarget` is marked, and always drawn.
 */
function sortableTable(title, columns, rows, { footer, text = columns[0].key, hint = columns[0].name, isTarget = () => false } = {}) {
  const name = title.toLowerCase().replaceAll(' ', '-');
  const [holder, count] = [h('div.card.scrolls'), h('small', { role: 'status' })];
  const cell = row => (column, index) => h(index ? 'td' : 'th', index ? { 'data-name': column.name } : { scope: 'row' }, column.cell(row));
  const tableRow = row => h(isTarget(row) ? 'tr.target' : 'tr', columns.map(cell(row)));
  function draw() {
    const [query, sort] = [view.get(`filter.${name}`) ?? '', view.get(`sort.${name}`) ?? ''];
    const [sorted, sign] = [columns.find(it => it.name === sort.replace(/^-/, '')), sort.startsWith('-') ? -1 : 1];
    const heading = column => {
      const onclick = () => {
        setView({ [`sort.${name}`]: ((column === sorted ? -sign : column.firstSign) < 0 ? '-' : '') + column.name });
        draw();
      };
      const order = column === sorted && (sign > 0 ? 'ascending' : 'descending');
      return h('th', { scope: 'col', 'aria-sort': order }, h('button', { onclick, 'data-key': `${name} ${column.name}` }, column.name));
    };
    const matches = matching(query);
    const kept = rows.filter(row => matches(String(text(row))));
    if (sorted) kept.sort((a, b) => compareKeys(sorted.key(a), sorted.key(b), sign));
    fill(count, query ? `${number(kept.length)} of ${number(rows.length)}` : number(rows.length));
    if (!kept.length) return fill(holder, h('p.empty', query ? ['Nothing matches ', h('code', query), '.'] : 'There are none.'));
    paged(name, kept, (some, more) => {
      const parts = [h('thead', h('tr', columns.map(heading))), h('tbody', some.map(tableRow)), footer && !query && h('tfoot', tableRow(footer))];
      refill(holder, h('table.totals', parts), more);
    }, Math.max(PAGE_ROWS, kept.findIndex(isTarget) + 10));
  }
  draw();
  const oninput = event => {
    setView({ [`filter.${name}`]: event.target.value }, saveViewSoon);
    draw();
  };
  const [label, value] = [`Filter by ${hint.toLowerCase()}`, view.get(`filter.${name}`)];
  const search = (rows.length > 5 || value != null) && h('input', { type: 'search', placeholder: label, 'aria-label': label, value, oninput });
  return h(`section.table-${name}`, h('div.heading', h('h2', title, count), search), holder);
}

function compareKeys(a, b, sign) {
  if (a == null || b == null) return (a == null) - (b == null);
  return sign * (a < b ? -1 : a > b ? 1 : 0);
}
