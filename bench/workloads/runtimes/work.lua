-- SPDX-License-Identifier: GPL-2.0
-- Arithmetic, strings and tables.
local function step(round)
  local words, sum = {}, 0
  for i = 1, 500 do words[#words + 1] = "w" .. (i * round) % 211 end
  for i = 1, 20000 do sum = sum + (i * 31) % 1009 + math.floor(i / 3.5) end
  table.sort(words)
  return sum + #words
end

local sum = 0
for round = 1, 2500 do sum = sum + step(round) end
print(sum)
