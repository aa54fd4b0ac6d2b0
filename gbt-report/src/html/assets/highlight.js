// Syntax colours for Rust.

const KEYWORDS = new Set(
  `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move
   mut pub ref return self Self static struct super trait true type unsafe use where while`.split(/\s+/),
);

const TOKEN = new RegExp([
  /(?<comment>\/\/.*|\/\*)/,
  /(?<string>[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|[bc]?"(?:[^"\\]+|\\[^])*(?:"|$)|b?'(?:\\.[^'\n]*|[^'\\\n])')/,
  /(?<lifetime>'\w+|#!?(?=\[))/,
  /(?<number>\d\w*(?:\.\d\w*)?(?:(?<=e)[-+]\d\w*)?)/,
  /(?<word>[\p{L}_][\p{L}\p{N}_]*(?:!(?!=))?)/,
].map(it => it.source).join('|'), 'gu');

/** For each line, its coloured stretches as `[from, to, class]`, in UTF-16 units. */
function highlight(lines) {
  const text = lines.join('\n');
  const stretches = lines.map(() => []);
  let line = 0;
  let lineStart = 0;
  TOKEN.lastIndex = 0;
  for (let match; (match = TOKEN.exec(text)); ) {
    if (match[0] === '/*') TOKEN.lastIndex = commentEnd(text, TOKEN.lastIndex);
    const kind = tokenClass(match, text[TOKEN.lastIndex]);
    for (let from = match.index; kind && from < TOKEN.lastIndex; ) {
      while (from > lineStart + lines[line].length) lineStart += lines[line++].length + 1;
      const to = Math.min(TOKEN.lastIndex, lineStart + lines[line].length);
      stretches[line].push([from - lineStart, to - lineStart, kind]);
      from = to + 1;
    }
  }
  return stretches;
}

/** Block comments nest, which no regular expression can follow. */
function commentEnd(text, from) {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = from;
  for (let depth = 1, match; (match = mark.exec(text)); ) {
    depth += match[0] === '/*' ? 1 : -1;
    if (!depth) return mark.lastIndex;
  }
  return text.length;
}

function tokenClass({ groups }, next) {
  const { word } = groups;
  if (!word) return ['comment', 'string', 'lifetime', 'number'].find(kind => groups[kind]);
  if (KEYWORDS.has(word)) return 'keyword';
  if (/^\p{Lu}|^(?:[iu](?:\d+|size)|f32|f64|bool|char|str)$/u.test(word)) return 'type';
  return word.endsWith('!') || next === '(' ? 'callee' : null;
}

/** `text` in pieces, each with the classes of all the stretches over it. */
function styled(text, stretches) {
  const cuts = [...new Set([0, text.length, ...stretches.flatMap(it => it.slice(0, 2))])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const piece = text.slice(cuts[index], to);
    const classes = stretches.filter(it => it[0] < to && to <= it[1]).map(it => it[2]);
    return classes.length ? h(`span.${classes.join('.')}`, piece) : piece;
  });
}

const code = text => h('code', styled(text, highlight([text])[0]));
