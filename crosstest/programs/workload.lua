-- Calls, tables, floats, strings, closures, coroutines, errors, the compiler and the collector.
local seed = 42
local function random(limit)
  seed = (seed * 1103515245 + 12345) & 0x7fffffff
  return (seed >> 8) % limit + 1
end

local function section(name, round)
  local hash, last = 0, nil
  for i = 1, SCALE do
    last = tostring(round(i))
    for k = 1, #last do hash = (hash * 31 + last:byte(k)) % 1000000007 end
  end
  print(name, hash, last)
end

local function partitions(n, largest)
  if n == 0 then return 1 end
  if n < 0 or largest == 0 then return 0 end
  return partitions(n - largest, largest) + partitions(n, largest - 1)
end
section("calls", function(i) return partitions(20 + i % 3, 20) end)

section("sieve", function(i)
  local composite, count, limit = {}, 0, 6000 + i
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return count
end)

section("orbit", function(i)
  local body = {x = 1.0, y = 0.0, vx = 0.0, vy = 0.8 + i / 1000}
  for _ = 1, 3000 do
    local pull = -0.01 / math.sqrt(body.x ^ 2 + body.y ^ 2) ^ 3
    body.vx, body.vy = body.vx + body.x * pull, body.vy + body.y * pull
    body.x, body.y = body.x + body.vx * 0.01, body.y + body.vy * 0.01
  end
  return ("%.9f %d %g"):format(body.x, math.floor(body.y * 1e6), body.vx % 0.3 // 0.001)
end)

section("words", function()
  local words, counts, distinct = {}, {}, {}
  for k = 1, 600 do
    words[k] = string.char(96 + random(26), 96 + random(5)):rep(random(3)) .. random(9)
  end
  local text = table.concat(words, " "):gsub("(%a)(%d)", "%2%1"):upper()
  for word in text:gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  for word in pairs(counts) do distinct[#distinct + 1] = word end
  table.sort(distinct, function(a, b)
    if counts[a] ~= counts[b] then return counts[a] > counts[b] end
    return a < b
  end)
  return #distinct .. distinct[1] .. tostring(text:find("[A-C]+%d[AE]%s"))
end)

local Node = {}
Node.__index = Node
Node.__len = function(node) return 1 + (node.left and #node.left + #node.right or 0) end
function Node.grow(depth)
  if depth == 0 then return setmetatable({}, Node) end
  return setmetatable({left = Node.grow(depth - 1), right = Node.grow(depth - 1)}, Node)
end
section("trees", function(i)
  if i % 25 == 0 then collectgarbage(i % 50 == 0 and "incremental" or "generational") end
  return #Node.grow(9 + i % 3)
end)

section("coroutines", function(i)
  local function multiples(step)
    return coroutine.wrap(function()
      for n = step, 1500 * step, step do coroutine.yield(n, n ~ i) end
    end)
  end
  local sum = 0
  for n, mixed in multiples(i) do
    local ok, result = pcall(function(...)
      if n % 7 == 0 then error({code = select("#", ...)}) end
      return math.max(...)
    end, n, mixed, i)
    sum = sum + (ok and result or result.code)
  end
  return sum
end)

section("compiler", function(i)
  local lines = {"local x, t = ..., {}"}
  for k = 1, 120 do
    lines[k + 1] = ("if x %% %d > 1 then x = x * %d // 3 + %d else t[#t + 1] = 'k%d' end")
        :format(random(9), random(5), k, k)
  end
  local chunk = assert(load(table.concat(lines, "\n") .. " return x, #t"))
  local x, count = load(string.dump(chunk))(i)
  local a, b, c = string.unpack("<i8dz", string.pack("<i8dz", x, count / 7, utf8.char(0x3b0 + i)))
  return ("%x %.5f %d"):format(a, b, utf8.codepoint(c))
end)
