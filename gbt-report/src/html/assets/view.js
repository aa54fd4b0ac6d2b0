// The state of the view. It lives in the address, so a link, Back and a reload all bring it back.

/** The keys that stay when the reader goes to another page. */
const LASTING = ['tests', 'criterion', 'panel', 'find', 'theme'];

/** The elements that scroll. Their positions are kept in the history, beside the address. */
const SCROLLERS = ['main', 'source', 'inspector', 'test-list'];

/** Browsers limit how often the history may be written, so a held key or a scroll waits for a pause of so many milliseconds. */
const PAUSE = 100;

let view = new URLSearchParams();
let saving = null;

function readView() {
  clearTimeout(saving);
  view = new URLSearchParams(location.hash.slice(1));
}

const viewList = key => view.get(key)?.split(',') ?? [];
const hashOf = parameters => `#${String(parameters).replaceAll('%2F', '/').replaceAll('%2C', ',').replaceAll('%3A', ':')}`;

/** Changes keys of the view. An empty value removes its key. */
function setView(changes, save = saveView) {
  for (const [key, value] of Object.entries(changes)) {
    if (value == null || value === false || String(value) === '') view.delete(key);
    else view.set(key, value);
  }
  save();
}

function saveView() {
  clearTimeout(saving);
  history.replaceState(byId('main').hasAttribute('aria-busy') ? history.state : scrollState(), '', hashOf(view));
}

const scrollState = () => ({ scroll: SCROLLERS.map(id => [byId(id)?.scrollLeft ?? 0, byId(id)?.scrollTop ?? 0]) });

function saveViewSoon() {
  clearTimeout(saving);
  saving = setTimeout(saveView, PAUSE);
}

/** Scrolls to where the reader left this address. Gives whether the reader has been here. */
function restoreScroll(state) {
  state?.scroll?.forEach(([left, top], index) => byId(SCROLLERS[index])?.scrollTo(left, top));
  return Boolean(state?.scroll);
}

/** The address of `place`, with what lasts of the view. */
function address(place) {
  const entries = [...Object.entries(place), ...LASTING.map(key => [key, view.get(key)])];
  return hashOf(new URLSearchParams(entries.filter(([, value]) => value)));
}

/** A `details` that is open while the address says so. With `isOpen`, it is open unless the address says so. */
function fold(id, summary, content, isOpen = false) {
  const key = encodeURIComponent(id);
  const isFlipped = () => viewList('open').includes(key);
  const draw = () => !details.children[1] && details.open && details.append(h('div.folded', content()));
  const ontoggle = () => {
    draw();
    const others = viewList('open').filter(it => it !== key);
    if (details.isConnected && isFlipped() === (details.open === isOpen)) setView({ open: isFlipped() ? others : [...others, key] });
  };
  const details = h('details', { open: isFlipped() !== isOpen, ontoggle }, h('summary', summary));
  draw();
  return details;
}
