// Calls, arrays, floats, objects, strings, regular expressions, JSON, exceptions and the compiler.
var seed = 42;
function random(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

function section(name, round) {
  var hash = 0, last = '';
  for (var i = 1; i <= SCALE; i++) {
    last = String(round(i));
    for (var k = 0; k < last.length; k++) hash = (hash * 31 + last.charCodeAt(k)) >>> 0;
  }
  print([name, hash.toString(16), last].join('\t'));
}

function queens(size, columns, left, right) {
  var all = (1 << size) - 1, count = 0;
  if (columns === all) return 1;
  for (var free = all & ~(columns | left | right); free; free &= free - 1) {
    var bit = free & -free;
    count += queens(size, columns | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return count;
}
section('queens', function(i) { return queens(7 + i % 2, 0, 0, 0); });

section('heat', function(i) {
  var rod = new Float64Array(64), bytes = new DataView(rod.buffer);
  rod[i % 64] = 1000;
  for (var step = 0; step < 25; step++) {
    for (var x = 1; x < 63; x++) rod[x] += (rod[x - 1] - 2 * rod[x] + rod[x + 1]) / 4;
  }
  return [Math.sqrt(rod[i % 64]).toFixed(9), rod[32].toExponential(6), bytes.getUint8(262)];
});

function Tree(key) {
  this.key = key;
  this.left = this.right = null;
}
Tree.prototype.insert = function(key) {
  var side = key < this.key ? 'left' : 'right';
  if (this[side]) this[side].insert(key);
  else this[side] = new Tree(key);
};
Object.defineProperty(Tree.prototype, 'height', {
  get: function() {
    return 1 + Math.max(this.left ? this.left.height : 0, this.right ? this.right.height : 0);
  }
});
section('trees', function() {
  var root = new Tree(500);
  for (var k = 0; k < 150; k++) root.insert(random(1000));
  return root.height;
});

section('words', function() {
  var words = [], counts = {};
  for (var k = 0; k < 100; k++) words.push(random(40000).toString(36) + '\u00e9'.repeat(k % 2));
  var text = words.join(' ').replace(/([a-m])(\d+)/g, '$2$1').toUpperCase();
  text.split(/\s+/).forEach(function(word) { counts[word[0]] = (counts[word[0]] | 0) + 1; });
  var initials = Object.keys(counts).sort(function(a, b) {
    return counts[b] - counts[a] || a.localeCompare(b);
  });
  return initials.slice(0, 5).join('') + encodeURIComponent(text).length;
});

section('json', function(i) {
  var rows = [];
  for (var k = 0; k < 30; k++) {
    rows.push({id: k, ratio: random(999) / 7, tags: ['a"b', null, k > i], at: new Date(seed * 1e3)});
  }
  var copy = CBOR.decode(CBOR.encode(JSON.parse(JSON.stringify(rows, null, 1))));
  return copy.filter(function(row) { return row.id % 3; })
             .reduce(function(sum, row) { return sum + row.ratio; }, 0) + ' ' + copy[7].at;
});

section('exceptions', function(i) {
  var sum = 0;
  for (var k = 0; k < 150; k++) {
    try {
      switch ((k + i) % 4) {
        case 0: throw new RangeError('at ' + k);
        case 1: sum += undefined.field; break;
        default: sum += Math.min.apply(null, [k, i, 40]);
      }
    } catch (error) {
      sum += error.name.length;
    } finally {
      sum ^= k;
    }
  }
  return sum;
});

section('compiler', function(i) {
  var body = '';
  for (var k = 0; k < 40; k++) {
    body += 'x = x % ' + (2 + random(7)) + ' ? (x * 3 + ' + k + ') | 0 : x >>> 1;\n';
  }
  return new Function('x', body + 'return x;')(i);
});
