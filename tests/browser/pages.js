// The reports of the `pages` fixture: whole, of a patch, and after an edit.
const assert = require('node:assert/strict');
const fs = require('node:fs');

const { who, mutants, messages } = JSON.parse(fs.readFileSync('target/given.json'));
const lineOf = text => fs.readFileSync('src/lib.rs', 'utf8').split('\n').findIndex(line => line.includes(text)) + 1;
const at = text => `file=src/lib.rs&line=${lineOf(text)}`;
const survivorOn = text => mutants.find(it => it.file === 'src/lib.rs' && it.line === lineOf(text) && it.status === 'survived');
const [WHOLE, ROWS, FILTER] = ['target/whole', '.table-results tbody tr', '.table-results input'];

require('./reader').inBrowsers({
  async 'the inspector of a patch says what `who` says'(reader) {
    await reader.open('target/patch', 'file=src/lib.rs');
    const seen = await reader.all('#source .row', rows => rows.map(row => {
      row.click();
      return document.querySelector('#inspector .ran') && [...document.querySelectorAll('#inspector .ran .name')].map(it => it.textContent);
    }));
    assert.deepEqual(seen, who);
    assert.deepEqual(who[lineOf('text.len() + 1') - 1], []);
  },

  async 'only a line that ran is marked as partly run'(reader) {
    for (const criterion of ['', 'call', 'condition', 'block']) {
      await reader.open(WHOLE, `file=src/lib.rs&criterion=${criterion}`);
      const partial = await reader.all('.row.partial', rows => rows.map(row => Number(row.dataset.line)));
      assert.deepEqual(partial.filter(line => !who[line - 1].length), []);
    }
    assert.match(await reader.text(`[data-line="${lineOf("starts_with")}"] .count`), /2/);
  },

  async 'stale verdicts and failing orders are not green'(reader) {
    await reader.open('target/stale');
    assert.match(await reader.text('a.tile[href*=mutants]'), /no score.*stale/);
    await reader.click('#tabs a', 'Mutants');
    assert.match(await reader.text('h1'), /no score, because \d+ more lie in files that have changed/);
    assert.doesNotMatch(await reader.text('tfoot'), /%/);
    await reader.open(WHOLE);
    assert.match(await reader.text('.alert'), /Failing orders.*race/);
    assert.match(await reader.text('a.tile:has(.bar.bad)'), /Messages.*fails/);
  },

  async 'backticks stay, and cut advice opens'(reader) {
    await reader.open(WHOLE, `page=mutants&item=${survivorOn('starts_with').id}`);
    assert.match(await reader.text('.target summary'), /starts_with\('`'\)/);
    assert.match(await reader.text('.target .change.bad'), /^- if text.starts_with\('`'\) \{$/);
    await reader.open(WHOLE, `page=mutants&item=${mutants.find(it => it.line === lineOf('+ 30') && it.reason === 'not_asserted').id}`);
    assert.match(await reader.text('.target .folded'), /=`title`~.*…/);
    while ((await reader.texts('.target .cut')).length) await reader.click('.target .cut');
    assert.doesNotMatch(await reader.text('.target .folded'), /…/);
  },

  async 'a mutant and an order have links, and the order a command'(reader) {
    const { id } = survivorOn('n + 2');
    await reader.open(WHOLE, `${at('n + 2')}&open=${id}`);
    await reader.click('#inspector .links a');
    assert.match(await reader.text('.target details[open]'), new RegExp(id));
    await reader.click('#tabs a', 'Overview');
    await reader.click('.alert a');
    await reader.travel('location.reload()');
    assert.equal(await reader.text('.order .copyable pre'), `cargo gbt replay ${messages.failures[0].script}`);
  },

  async 'Back and a reload keep the view'(reader) {
    await reader.open(WHOLE, 'page=mutants');
    await reader.click('#tests label', 'short');
    await reader.type(FILTER, 'lib.rs');
    await reader.click('.table-results thead button', 'What');
    await reader.click(`${ROWS} summary`);
    await reader.scroll('#main', 700);
    const view = async () => [
      await reader.scroll('#main'),
      await reader.texts(`${ROWS} details[open] summary`),
      await reader.texts(`${ROWS} summary`),
      await reader.all(FILTER, all => all[0].value),
      await reader.texts('#tests label:has(:checked)'),
    ];
    const before = await view();
    assert.deepEqual([before[0], before[1].length, before[3], before[4]], [700, 1, 'lib.rs', ['short']]);
    await reader.click(`${ROWS} th a`);
    assert.match(await reader.text('#filter'), /short/);
    await reader.travel('history.back()');
    assert.deepEqual(await view(), before);
    await reader.travel('location.reload()');
    assert.deepEqual(await view(), before);
  },

  async 'the mutants can be found, and are counted by file'(reader) {
    const { id, line } = survivorOn('n + 2');
    await reader.open(WHOLE, 'page=mutants');
    for (const [query, isMeant] of [
      [`lib.rs:${line}`, it => it.file === 'src/lib.rs' && it.line === line],
      ['lib.rs:9', it => it.file === 'src/lib.rs' && it.line === 9],
      ['lib.rs:1', () => false],
      [id, it => it.id === id],
      ['not_reached', it => it.reason === 'not_reached'],
      ['pages::other::weak', it => it.function === 'pages::other::weak'],
    ]) {
      await reader.type(FILTER, query);
      assert.equal((await reader.texts(ROWS)).length, mutants.filter(isMeant).length, query);
    }
    await reader.type(FILTER, 'zebra');
    assert.equal(await reader.text('.table-results .empty'), 'Nothing matches zebra.');
    const survived = file => String(mutants.filter(it => it.file === file && it.status === 'survived').length);
    assert.deepEqual(await reader.texts('.table-files tbody [data-name=Survived]'), ['src/lib.rs', 'src/other.rs'].map(survived));
  },

  async 'the totals of messages follow the ticks'(reader) {
    const { covered, total } = messages.totals.pairs;
    await reader.open(WHOLE, 'page=messages');
    await reader.click('#tests label', 'short');
    assert.equal(await reader.text('h1 small'), `0 of ${total} pairs covered`);
    assert.deepEqual(await reader.texts('.table-results .badge.good, .order'), []);
    await reader.click('#tests label', 'race');
    assert.match(await reader.text('h1 small'), new RegExp(`^${covered} of ${total} pairs covered, \\d+ failing order`));
  },

  async 'a report that is written again under an open tab is loaded'(reader) {
    const write = from => (fs.rmSync('target/open', { recursive: true, force: true }), fs.cpSync(from, 'target/open', { recursive: true }));
    write(WHOLE);
    await reader.open('target/open');
    write('target/stale');
    await reader.travel(`[...document.querySelectorAll('tbody a')].find(it => it.textContent.includes('other.rs')).click()`);
    assert.match(await reader.text('#source'), /added/);
    await reader.open('target/open');
    fs.readdirSync('target/open/gbt-data').filter(it => !/^(index|report)/.test(it)).forEach(it => fs.rmSync(`target/open/gbt-data/${it}`));
    await reader.travel(`document.querySelector('tbody a').click()`);
    assert.match(await reader.text('.alert'), /is missing/);
  },

  async 'the tab is marked, and the inspector starts a new line at its top'(reader) {
    await reader.open(WHOLE, at('n == 1'));
    assert.equal(await reader.text('#tabs [aria-current]'), 'Overview');
    assert.equal(await reader.scroll('#inspector', 60), 60);
    await reader.click(`[data-line="${lineOf('(a || b)')}"]`);
    assert.equal(await reader.scroll('#inspector'), 0);
    assert.match(await reader.text('#inspector'), /would pair [A-D].*A row that would pair a condition/s);
    await reader.click('#tabs a', 'Propagation');
    assert.equal(await reader.text('#tabs [aria-current]'), 'Propagation');
    const terms = await reader.text('.terms dt');
    ['EP', 'FEP', 'EXP1'].forEach(term => assert.match(terms, new RegExp(`^${term}\\b`, 'm')));
  },

  async 'at 420 px, nothing that must be read is out of sight'(reader) {
    const overflowing = selector => reader.all(selector, all => (
      all.length ? all.filter(it => it.getBoundingClientRect().right > innerWidth || it.getBoundingClientRect().left < 0).map(it => it.textContent) : ['none']
    ));
    await reader.open(WHOLE, `page=mutants&item=${survivorOn('n + 2').id}`, 420);
    assert.deepEqual(await overflowing('#tabs a'), []);
    assert.deepEqual(await overflowing('.target p, .totals td'), []);
    assert.ok(await reader.all('.target .folded', ([it]) => it.clientWidth > 300));
    for (const width of [420, 1400]) {
      await reader.open(WHOLE, at('n == 1'), width);
      assert.deepEqual(await overflowing('td.outcome'), []);
    }
  },
});
