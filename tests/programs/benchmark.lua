-- Calls, arithmetic, tables, strings and the collector. The benchmark puts a number for the word in capitals.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and size(node[1]) + size(node[2]) + 1 or 1 end

local total = 0
for round = 1, SCALE do
  total = total + fibonacci(20) + size(tree(11))

  local composite = {}
  for n = 2, 10000 do
    if not composite[n] then
      for multiple = 2 * n, 10000, n do composite[multiple] = true end
      total = total + 1
    end
  end

  local body = { x = 1.0, y = 0.0, dx = 0.0, dy = 1.0 }
  for _ = 1, 8000 do
    local pull = 0.01 / math.sqrt(body.x * body.x + body.y * body.y)
    body.dx, body.dy = body.dx - body.x * pull, body.dy - body.y * pull
    body.x, body.y = body.x + body.dx * 0.01, body.y + body.dy * 0.01
  end

  local words = {}
  for i = 1, 1000 do words[i] = string.char(97 + i * round % 26, 97 + i * 7 % 26, 97 + i // 40) end
  table.sort(words)
  total = total + #table.concat(words, " "):gsub("[aeiou]%a", string.upper) + math.floor(100 * body.x)
end
print(total)
