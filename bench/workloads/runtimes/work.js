// SPDX-License-Identifier: GPL-2.0
// Compiled code, builtins, regular expressions and the garbage collector.
function step(round) {
  const words = Array.from({ length: 500 }, (_, i) => `w${(i * round) % 211}`).sort();
  return JSON.parse(JSON.stringify(words)).filter((word) => /1\d$/.test(word)).length;
}

let sum = 0;
for (let round = 0; round < 5000; round++) sum += step(round);
console.log(sum);
