// A reader of the HTML report, in each browser. `.ci/install` says where puppeteer is.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { resolve } = require('node:path');
const { pathToFileURL } = require('node:url');
const puppeteer = require(`${process.env.GBT_NODE_MODULES}/puppeteer-core`);

const find = (...names) => execFileSync('sh', ['-c', names.map(name => `command -v ${name}`).join(' || ')], { encoding: 'utf8' }).trim();

const BROWSERS = {
  // Chromium refuses to run as root with its sandbox.
  chromium: () => ({ executablePath: find('chromium'), args: ['--disable-component-update', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])] }),
  firefox: () => ({ browser: 'firefox', executablePath: find('firefox-esr', 'firefox') }),
};

class Reader {
  constructor(page) {
    this.page = page;
  }

  /** Waits until the page is drawn, and has saved its state. */
  async settle() {
    await this.page.waitForFunction(() => document.querySelector('#tabs a') && !document.querySelector('[aria-busy]'));
    await new Promise(done => setTimeout(done, 160));
  }

  async open(folder, hash = '', width = 1400) {
    await this.page.goto('about:blank');
    await this.page.setViewport({ width, height: 600 });
    await this.page.goto(`${pathToFileURL(resolve(folder, 'index.html'))}#${hash}`);
    await this.settle();
  }

  /** Does something that changes the address or loads the page again. */
  async travel(action) {
    await this.page.evaluate(`setTimeout(() => ${action}), 0`);
    await new Promise(done => setTimeout(done, 500));
    await this.settle();
  }

  all(selector, read, ...more) {
    return this.page.$$eval(selector, read, ...more);
  }

  texts(selector) {
    return this.all(selector, all => all.map(it => it.textContent));
  }

  async text(selector) {
    return (await this.texts(selector)).join('\n');
  }

  async click(selector, text = '') {
    const isFound = await this.all(selector, (all, text) => all.filter(it => it.textContent.includes(text)).slice(0, 1).map(it => it.click()).length, text);
    assert.ok(isFound, `no ${selector} says ${text}`);
    await this.settle();
  }

  async type(selector, text) {
    await this.page.$eval(selector, (box, value) => Object.assign(box, { value }).dispatchEvent(new Event('input')), text);
    await this.settle();
  }

  /** How far an element is scrolled, after scrolling it `to` some place. */
  async scroll(selector, to) {
    const top = await this.page.$eval(selector, (it, to) => (to != null && (it.scrollTop = to), Math.round(it.scrollTop)), to);
    await this.settle();
    return top;
  }
}

/** Runs each of `scenes` in each browser. */
exports.inBrowsers = async scenes => {
  for (const [name, options] of Object.entries(BROWSERS)) {
    const browser = await puppeteer.launch(options());
    const [page, faults] = [await browser.newPage(), []];
    page.on('pageerror', error => faults.push(error));
    for (const [scene, play] of Object.entries(scenes)) {
      await play(new Reader(page)).catch(error => faults.push(`${scene}: ${error.stack}`));
    }
    await browser.close();
    console.log(faults.length ? `${name}: ${faults.join('\n\n')}` : `${name}: passed`);
  }
};
