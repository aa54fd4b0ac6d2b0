// Uses the HTML report as a reader would, and leaves what it saw in the page for `html.rs`.
(async () => {
  const seen = { errors: [] };
  addEventListener('error', event => seen.errors.push(event.message));
  addEventListener('unhandledrejection', event => seen.errors.push(String(event.reason)));
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(it => it.textContent);
  const settle = async () => {
    do await new Promise(resolve => setTimeout(resolve, 20));
    while (document.querySelector('[aria-busy]'));
  };
  const click = (selector, text = '') => {
    all(selector).find(it => it.textContent.includes(text)).click();
    return settle();
  };
  try {
    await settle();
    seen.totals = texts('tfoot small');
    await click('tbody a', 'lib.rs');
    seen.marked = texts('#source .gap');
    seen.sourceIsText = texts('[data-line="16"]')[0].includes('</script><img') && !all('img').length;
    await click('[data-line="10"]');
    seen.ranLine10 = texts('#inspector .ran .name');
    all('#source')[0].dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowUp', bubbles: true }));
    seen.truthTable = all('.truth tbody tr').map(row => [...row.cells].map(it => it.textContent).join(' '));
    await click('#inspector label', 'large');
    seen.countsOfLarge = Object.fromEntries([9, 10, 12].map(line => [line, texts(`[data-line="${line}"] .count`)[0]]));
    seen.fileOfLarge = texts('#file-head .ratio small');
    await click('#tabs a', 'Overview');
    seen.totalsOfLarge = texts('tfoot small');
    await click('#tests label', 'small');
    seen.pairsOfLargeAndSmall = texts('[data-key="tile mcdc_unique_cause"] small')[0];
    await click('#filter button');
    await click('#tabs a', 'Functions');
    await click('thead button', 'Missed lines');
    seen.mostMissedLines = texts('tbody th')[0];
  } catch (error) {
    seen.errors.push(String(error));
  }
  document.body.append(Object.assign(document.createElement('pre'), { id: 'seen', textContent: JSON.stringify(seen) }));
})();
