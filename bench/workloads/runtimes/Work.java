// SPDX-License-Identifier: GPL-2.0
import java.util.TreeMap;

/** Compiled code, the JVM's stubs for copying, allocation, and a native call. */
public class Work {
    static long step(byte[] from, byte[] to, int round) {
        TreeMap<String, Integer> words = new TreeMap<>();
        for (int i = 0; i < 500; i++)
            words.merge("w" + (i * round % 211), 1, Integer::sum);
        System.arraycopy(from, 0, to, 0, from.length);
        return words.size() + System.nanoTime() % 2;
    }

    public static void main(String[] args) {
        byte[] from = new byte[1 << 20], to = new byte[1 << 20];
        long sum = 0;
        for (int round = 0; round < 10000; round++)
            sum += step(from, to, round);
        System.out.println(sum);
    }
}
