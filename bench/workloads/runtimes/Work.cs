// SPDX-License-Identifier: GPL-2.0
// Compiled code, the precompiled class library, allocation, and a native copy.
using System;
using System.Collections.Generic;
using System.Linq;

class Work
{
    static int Step(byte[] from, byte[] to, int round)
    {
        var words = new SortedDictionary<string, int>();
        for (int i = 0; i < 200; i++)
            words["w" + i * round % 211] = i;
        Array.Copy(from, to, from.Length);
        return words.Values.Sum();
    }

    static void Main()
    {
        byte[] from = new byte[1 << 20], to = new byte[1 << 20];
        long sum = 0;
        for (int round = 0; round < 4000; round++)
            sum += Step(from, to, round);
        Console.WriteLine(sum);
    }
}
