// Building blocks of the page. Strings enter the document only here, and only as text.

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

/** Whether a text has each word of `query`. A line number must be whole, and `_` is as good as a space. */
function matching(query) {
  const plain = text => text.toLowerCase().replaceAll('_', ' ');
  const words = query.split(/\s+/).filter(Boolean).map(plain);
  return text => words.every(word => plain(text).split(word).slice(1).some(rest => !(/:\d+$/.test(word) && /^\d/.test(rest))));
}

/** An SVG element. Strings among its children are text. */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, children);
}

/** A sentence in which code stands between runs of backticks, as `words::code` writes it. Cut code opens to one of `uncut`. */
function prose(text, uncut = []) {
  const quoted = part => {
    const shown = /^ .* $/s.test(part) ? part.slice(1, -1) : part;
    const kept = shown.replace(/^…|…$/g, '');
    return openable(h('code', shown), kept !== shown && uncut.find(whole => whole.includes(kept)));
  };
  return text.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/s).map((part, index) => [part, null, index % 3 === 2 && quoted(part)][index % 3]);
}

/** `short`, which a click replaces by `whole`, if there is one. */
function openable(short, whole) {
  if (!whole) return short;
  const open = event => {
    event.preventDefault();
    event.currentTarget.replaceWith(h('code', whole));
  };
  return h('span.cut', { onclick: open, onkeydown: event => event.key === 'Enter' && open(event), role: 'button', tabindex: 0, title: 'Show all of it' }, short);
}

function copyable(source) {
  const block = h('pre', source);
  const onclick = ({ target }) => {
    getSelection().selectAllChildren(block);
    navigator.clipboard?.writeText(source).then(() => (target.textContent = 'Copied'), () => {});
  };
  return h('div.copyable', block, h('button', { onclick, type: 'button' }, 'Copy'));
}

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
