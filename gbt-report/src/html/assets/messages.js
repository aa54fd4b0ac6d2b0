// The diagrams of message passing: a space-time diagram of each run, and the multi-flowgraph.

/** A drawing that scrolls, with a head for the arrows of each class. */
function canvas(label, width, height, ...children) {
  const head = kind => svg('marker', { id: `head-${kind}`, class: kind, viewBox: '0 0 10 10', refX: 9, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: 'userSpaceOnUse', orient: 'auto' },
    svg('path', { d: 'M0 0L10 5L0 10z' }));
  const heads = svg('defs', {}, ['message', 'control', 'covered', 'missing'].map(head));
  return h('div.card.diagram', { tabindex: 0 }, svg('svg', { width, height, role: 'group', 'aria-label': label }, heads, children));
}

const arrow = (kind, d, title) => svg('path', { class: `arrow ${kind}`, d, 'marker-end': `url(#head-${kind})` }, title && svg('title', {}, title));
const shortPlace = text => text.replace(/[^>\s]*\//g, '');
const clipped = (text, length) => (text.length > length ? `…${text.slice(1 - length)}` : text);

/** `children` as a link to `place`, which is `FILE:LINE`. */
function sourceLink(place, ...children) {
  const [, file, line] = place.match(/^(.*):(\d+)$/);
  const known = report.files.some(it => it.path === file);
  return svg(known ? 'a' : 'g', known ? { href: address({ file, line }) } : {}, svg('title', {}, place), children);
}

/** Threads as lines down the page, and messages as arrows between them. */
function spaceTime({ name, threads, events }) {
  const [COLUMN, ROW, TOP] = [250, 26, 56];
  const x = thread => 24 + thread * COLUMN;
  const y = row => TOP + row * ROW;
  const lifeline = (thread, column) => {
    const rows = events.flatMap((it, row) => (it.thread === column ? [row] : []));
    const end = events[rows.at(-1)].op === 'exit' ? rows.at(-1) : events.length - 0.4;
    return [
      svg('text', { class: 'name', x: x(column) - 8, y: 24 }, svg('title', {}, thread), clipped(shortPlace(thread), 30)),
      svg('line', { class: 'life', x1: x(column), x2: x(column), y1: events[rows[0]].op === 'start' ? y(rows[0]) : 34, y2: y(end) }),
    ];
  };
  const arrows = (event, row) => event.causes.filter(cause => events[cause]).map(cause => {
    const [from, to] = [x(events[cause].thread), x(event.thread)];
    const path = from === to ? `C${from - 22} ${y(cause)} ${to - 22} ${y(row)} ${to - 5} ${y(row)}` : `L${to + Math.sign(from - to) * 5} ${y(row)}`;
    return arrow(event.outcome === 'received' ? 'message' : 'control', `M${from} ${y(cause)}${path}`);
  });
  const dot = ({ thread, op, at, outcome }, row) => {
    const usual = ['done', 'sent', 'received', 'uncontended', 'acquired'].includes(outcome);
    const kind = !usual ? 'unusual' : ['sent', 'received'].includes(outcome) ? 'message' : 'control';
    return sourceLink(at,
      svg('circle', { class: kind, cx: x(thread), cy: y(row), r: 4 }),
      svg('text', { class: kind, x: x(thread) + 10, y: y(row) + 4 }, `${op}${usual ? '' : ` ${outcome}`} ${shortPlace(at)}`));
  };
  return canvas(`Space-time diagram of ${name}`, x(threads.length), y(events.length), threads.map(lifeline), events.map(arrows), events.map(dot));
}

/** The flows in groups that no pair and no spawn crosses. In each, a spawned closure follows its spawn. */
function connectedParts({ flows, pairs }) {
  const holding = new Map();
  for (const flow of flows) flow.nodes.forEach(it => holding.set(it.at, [...(holding.get(it.at) ?? []), flow]));
  const neighbours = new Map(flows.map(flow => [flow, []]));
  const join = (some = [], others = []) => some.forEach(a => others.forEach(b => neighbours.get(a).push(b) && neighbours.get(b).push(a)));
  flows.forEach(flow => join([flow], holding.get(flow.spawned_at)));
  pairs.forEach(([send, receive]) => join(holding.get(send), holding.get(receive)));
  const left = new Set(flows);
  const gather = flow => (left.delete(flow) ? [flow, ...neighbours.get(flow).flatMap(gather)] : []);
  return flows.map(gather).filter(part => part.length);
}

/** A column for each function and spawned closure, with its control flow, joined to the others by the pairs. */
function flowgraph({ flows, pairs, channels }) {
  const [COLUMN, ROW, TOP, WIDTH, HEIGHT] = [290, 54, 84, 180, 26];
  const x = column => 44 + column * COLUMN;
  const y = row => TOP + row * ROW;
  const nodes = flows.flatMap((flow, column) => flow.nodes.map((node, row) => ({ ...node, x: x(column), y: y(row) })));
  const step = (column, from, to) => {
    const [left, bend] = [x(column), Math.min(40, 14 + 6 * Math.abs(to - from))];
    if (to === from + 1) return arrow('control', `M${left + WIDTH / 2} ${from < 0 ? 50 : y(from) + HEIGHT}V${y(to)}`);
    const [start, end] = [from < 0 ? 50 : y(from) + HEIGHT - 6, y(to) + 6];
    return arrow('control', `M${left} ${start}C${left - bend} ${start} ${left - bend} ${end} ${left} ${end}`);
  };
  const column = ({ function: name, spawned_at: spawn, nodes: own }, index) => [
    svg('text', { class: 'name', x: x(index), y: 24 }, svg('title', {}, name), clipped(name, 34)),
    svg('text', { class: 'control', x: x(index), y: 42 }, spawn ? `thread spawned at ${shortPlace(spawn)}` : 'function'),
    own.map((node, row) => [node.first && step(index, -1, row), node.next.map(next => step(index, row, next))]),
  ];
  const link = ([send, receive, overall, tests]) => {
    const status = tests.length && !tests.some(counts) ? 'missing' : overall;
    const [from, to] = [nodes.find(it => it.at === send && it.op.includes('send')), nodes.find(it => it.at === receive && it.op.includes('recv'))];
    if (!from || !to) return null;
    const [start, end] = [from.x < to.x || from.x === to.x ? from.x + WIDTH : from.x, from.x < to.x ? to.x : to.x + WIDTH];
    const [out, back] = [start === from.x ? -60 : 60, end === to.x ? -60 : 60];
    const channel = channels.find(it => it.sends.includes(send) && it.receives.includes(receive));
    const path = `M${start} ${from.y + HEIGHT / 2}C${start + out} ${from.y + HEIGHT / 2} ${end + back} ${to.y + HEIGHT / 2} ${end} ${to.y + HEIGHT / 2}`;
    const kind = { missing: 'missing', 'ruled out': 'control' }[status] ?? 'covered';
    return arrow(kind, path, `${send} → ${receive}: ${status}${channel ? `\nchannel ${channel.at}: ${channel.protocol}` : ''}`);
  };
  const box = node => sourceLink(node.at,
    svg('rect', { x: node.x, y: node.y, width: WIDTH, height: HEIGHT, rx: 6 }),
    svg('text', { x: node.x + 8, y: node.y + 17 }, clipped(`${node.op} ${shortPlace(node.at)}`, 23)));
  const rows = Math.max(...flows.map(it => it.nodes.length));
  return canvas('Multi-flowgraph', x(flows.length), y(rows), flows.map(column), pairs.map(link), nodes.map(box));
}

function messageDiagrams(section) {
  const [runs, parts] = [runsOf(section), connectedParts(section.diagrams)];
  const run = runs.find(it => it.id === view.get('run')) ?? runs[0];
  const partOf = event => parts.findIndex(part => part.some(flow => flow.nodes.some(it => it.at === event.at)));
  // Until the reader chooses a part, it is the one in which the run begins.
  const part = parts[view.get('part')] ? Number(view.get('part')) : run?.events.map(partOf).find(index => index >= 0) ?? 0;
  const chooser = (label, names, chosen, choose) => {
    const onchange = event => {
      setView(choose(Number(event.target.value)));
      render();
    };
    const options = names.map((name, index) => h('option', { value: index, selected: index === chosen }, name));
    return h('select', { onchange, 'aria-label': label, 'data-key': label }, options);
  };
  return [
    run && h('section',
      h('div.heading', h('h2', 'Space-time diagram'), chooser('Run', runs.map(it => it.name), runs.indexOf(run), index => ({ run: runs[index].id, part: null }))),
      run.failure && h('div.alert.order', h('pre', run.failure.details.join('\n')), copyable(run.failure.command)),
      spaceTime(run),
      h('p.hint', 'Time runs down. Solid arrows are messages; dotted ones are spawns, joins and notifications. ', run.truncated && 'Only the first events are shown.')),
    parts.length > 0 && h('section',
      h('div.heading', h('h2', 'Multi-flowgraph'), parts.length > 1 && chooser('Part', parts.map(it => it[0].function), part, index => ({ part: index }))),
      flowgraph({ ...section.diagrams, flows: parts[part] }),
      h('p.hint', 'Control flows down each column. A solid arrow between columns is a covered pair, a dashed one a missing pair, and a dotted one is ruled out.')),
  ];
}
