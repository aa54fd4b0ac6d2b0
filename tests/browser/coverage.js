// The report of the `shop` fixture.
const assert = require('node:assert/strict');

require('./reader').inBrowsers({
  async 'a line and its tests'(reader) {
    await reader.open('target/gbt/html');
    assert.deepEqual(await reader.texts('tfoot small'), ['3/4', '9/12', '4/6', '3/4']);
    await reader.click('tbody a', 'lib.rs');
    assert.deepEqual(await reader.texts('#source .gap'), ['member', '?', '?']);
    assert.match(await reader.text('[data-line="16"]'), /<\/script><img/);
    assert.deepEqual(await reader.texts('img'), []);
    await reader.click('[data-line="10"]');
    assert.deepEqual(await reader.texts('#inspector .ran .name'), ['tests::both', 'tests::large']);
    await reader.page.keyboard.press('ArrowUp');
    const table = await reader.all('.truth tbody tr', rows => rows.map(row => [...row.cells].map(it => it.textContent).join(' ')));
    assert.deepEqual(table, ['T - true ✓ seen 2×', 'F T true ✗ missing, for B', 'F F false ✓ seen 2×']);

    await reader.click('#inspector label', 'large');
    assert.deepEqual(await reader.texts(':is([data-line="9"], [data-line="10"], [data-line="12"]) .count'), ['◐ 1', '1', '✗ 0']);
    assert.deepEqual(await reader.texts('#file-head .ratio small'), ['1/4', '3/12', '1/6', '1/4']);
    await reader.click('#tabs a', 'Overview');
    assert.deepEqual(await reader.texts('tfoot small'), ['1/4', '3/12', '1/6', '1/4']);
    await reader.click('#tests label', 'small');
    assert.equal(await reader.text('[data-key="tile mcdc_unique_cause"] small'), '1 of 2');
    await reader.click('#filter button');
    await reader.click('#tabs a', 'Functions');
    await reader.click('thead button', 'Missed lines');
    assert.equal((await reader.texts('tbody th'))[0], 'shop::unused');
  },
});
