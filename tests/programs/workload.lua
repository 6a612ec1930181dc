-- Reaches Lua's parser, arithmetic, strings, tables, sorting, coroutines, collector and error handling.
local seed = 12345
local function random(n)
  seed = (seed * 6364136223846793005 + 1442695040888963407)
  return (seed >> 33) % n + 1
end

-- The parser and code generator, on generated expressions and on mistakes.
local operators = { "+", "-", "*", "//", "%", "&", "|", "~", "<<", ">>" }
local function expression(depth)
  if depth == 0 then return random(3) == 1 and "x" or tostring(random(1000) - 300) end
  return "(" .. expression(depth - 1) .. " " .. operators[random(#operators)] .. " " .. expression(depth - 1) .. ")"
end
for i = 1, 300 do
  local chunk = assert(load("local x = ... return " .. expression(4), "=generated"))
  local copy = assert(load(string.dump(chunk), "=dumped", "b"))
  print(i, pcall(copy, i * 7919))
end
for _, text in ipairs { "x = = 1", "for i = 1 do end", "return 'open", "goto nowhere", "return 0x", "local a <const> = 1; a = 2" } do
  print(load(text, "=mistake"))
end

-- Arithmetic at its edges.
local numbers = { 0, 1, -1, 7, -7, math.maxinteger, math.mininteger, 0.5, -2.5, 1e308, 2^53, 1e-310, math.huge }
for _, a in ipairs(numbers) do
  for _, b in ipairs(numbers) do
    local function show(ok, value) return value ~= value and "nan" or ok and value or "error" end
    print(show(true, a + b), show(true, a * b), show(true, a / b), a < b, a == b,
      show(pcall(function() return a // b end)), show(pcall(function() return a % b end)))
  end
  print(math.tointeger(a), math.floor(a), math.abs(a), string.format("%a %.17g %5.2f", a, a, a), math.ult(3, math.tointeger(a) or 0))
end
print(math.sqrt(2), math.sin(1), math.log(10, 2), 2 ^ 0.5, math.fmod(-7, 3), tonumber("0x1p4"), tonumber("z", 36))

-- Strings.
local text = ("The quick brown fox jumps over the lazy dog. "):rep(40)
print(#text, text:upper():sub(-20), text:reverse():sub(1, 20), text:find("l(%a+) (%a+)"))
print((text:sub(1, 90):gsub("%w+", function(word) return #word .. word:sub(2) end)))
print(("f(a(b)c)d"):match("%b()"), ("%q"):format("a\0b\n\"\200"), ("%-8s|%08.3f|%x"):format("ab", math.pi, 48879))
print(string.unpack(">i3<I5dz", string.pack(">i3<I5dz", -70000, 1 << 39, 1.25, "end")))
print(utf8.char(72, 228, 8364, 128512), utf8.len("häß€"), utf8.codepoint("€", 1))

-- Tables and sorting.
local values, words = {}, {}
for i = 1, 20000 do values[i] = random(1000000) end
for i = 1, 3000 do words[i] = string.char(96 + random(26), 96 + random(26)) .. random(99) end
table.sort(values)
table.sort(words, function(a, b) return a > b end)
local sum = 0
for i, value in ipairs(values) do sum = sum * 31 + value * i end
print(sum, table.concat(words, ",", 1, 12), table.unpack(table.move(values, 1, 4, 2), 1, 6))
local set, count = {}, 0
for _, word in ipairs(words) do set[word] = (set[word] or 0) + 1 end
for _ in pairs(set) do count = count + 1 end
print(count)

-- Closures, metatables, coroutines and the collector.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
local Vector = {}
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
Vector.__tostring = function(v) return "vector " .. v.x end
print(fibonacci(25), setmetatable({ x = 1 }, Vector) + { x = 2.5 })
local squares = coroutine.wrap(function() for i = 1, 5 do coroutine.yield(i * i) end error("exhausted", 0) end)
for _ = 1, 6 do print(pcall(squares)) end
for _, mode in ipairs { "generational", "incremental" } do
  collectgarbage(mode)
  local weak, finalized = setmetatable({}, { __mode = "v" }), 0
  for i = 1, 20000 do weak[i] = setmetatable({ tostring(i) }, { __gc = function() finalized = finalized + 1 end }) end
  collectgarbage()
  collectgarbage()
  print(mode, next(weak), finalized)
end

-- Errors, which unwind with longjmp.
print(select(2, pcall(error, { code = 7 })).code)
print(pcall(load("local t; return t.field", "=index")))
print(pcall(string.rep))
print(xpcall(load("return {} < 1", "=compare"), function(message) return "handled: " .. message end))
print(pcall(load("local function f() return 1 + f() end return f()", "=deep")))
print(pcall(function()
  local _ <close> = setmetatable({}, { __close = function(_, why) print("closed", why) end })
  error("leaving", 0)
end))
print("finished")
