// Scatter plots.

/** The area that holds the points, within a picture of 340 by 240. */
const PLOT = { left: 44, right: 328, top: 10, bottom: 204 };

/** Round ticks that span `values` and 0, and the coordinate of any value between `from` and `to`. */
function plotAxis(values, from, to) {
  const least = values.reduce((a, b) => Math.min(a, b), 0);
  const most = values.reduce((a, b) => Math.max(a, b), 0) || 1;
  const unit = 10 ** Math.floor(Math.log10((most - least) / 5));
  const step = [1, 2, 5, 10].map(it => it * unit).find(it => (most - least) / it <= 5) ?? 10 * unit;
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(3))),
    at: value => Math.round(from + ((value / step - first) / (last - first)) * (to - from)),
  };
}

function scatterPlot({ title, axes: [xName, yName], points }) {
  const { left, right, top, bottom } = PLOT;
  const x = plotAxis(points.map(it => it[0]), left, right);
  const y = plotAxis(points.map(it => it[1]), bottom, top);
  // Points that fall together are one larger dot, so a plot of any size stays quick.
  const dots = Map.groupBy(points, it => `${x.at(it[0])} ${y.at(it[1])}`);
  const dot = together => {
    const [first, second] = together[0];
    const tip = svg('title', {}, `${first.toFixed(3)}, ${second.toFixed(3)}: ${counted(together.length, 'point')}`);
    return svg('circle', { cx: x.at(first), cy: y.at(second), r: 2.5 + Math.log2(together.length) / 2 }, tip);
  };
  const label = (text, attributes) => svg('text', { 'text-anchor': 'middle', ...attributes }, String(text));
  const picture = svg(
    'svg',
    { viewBox: '0 0 340 240', role: 'img', 'aria-label': `${yName} against ${xName}, ${counted(points.length, 'point')}` },
    x.ticks.map(it => [svg('line', { x1: x.at(it), x2: x.at(it), y1: top, y2: bottom }), label(it, { x: x.at(it), y: bottom + 14 })]),
    y.ticks.map(it => [svg('line', { x1: left, x2: right, y1: y.at(it), y2: y.at(it) }), label(it, { x: left - 16, y: y.at(it) + 3 })]),
    label(xName, { x: (left + right) / 2, y: bottom + 31 }),
    label(yName, { transform: `translate(9 ${(top + bottom) / 2}) rotate(-90)` }),
    [...dots.values()].map(dot),
  );
  return h('figure.card.plot', h('figcaption', title), picture);
}
