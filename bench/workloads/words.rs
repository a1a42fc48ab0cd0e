// SPDX-License-Identifier: GPL-2.0
// Threads, collections, sorting and formatting from Rust's library.
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc;
use std::thread;

fn step(round: usize) -> usize {
    let mut words: Vec<String> = (0..500).map(|i| format!("w{}", i * round % 211)).collect();
    words.sort();

    let mut counts = HashMap::new();
    for word in words {
        *counts.entry(word).or_insert(0.0) += 0.5;
    }
    format!("{:?}", counts.into_iter().collect::<BTreeMap<String, f64>>()).len()
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..3000).try_for_each(|round| sender.send(step(round))));
    println!("{}", receiver.iter().sum::<usize>() + (0..3000).map(step).sum::<usize>());
}
