// SPDX-License-Identifier: GPL-2.0
//! Two threads that format, hash and sort, so that most samples are in the standard library.
use std::collections::HashMap;

fn count(seed: u64) -> usize {
    let mut seen: HashMap<String, u64> = HashMap::new();
    for i in 0..3_000_000u64 {
        *seen.entry(format!("{}", i.wrapping_mul(seed) % 200_003)).or_default() += i;
    }
    let mut keys: Vec<_> = seen.into_keys().collect();
    keys.sort();
    keys.len()
}

fn main() {
    let other = std::thread::spawn(|| count(7919));
    println!("{}", count(104_729) + other.join().unwrap());
}
