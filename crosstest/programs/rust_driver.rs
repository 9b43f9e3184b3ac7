//! Searches text with regular expressions on several threads, and catches panics.

use regex::Regex;
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::sync::{mpsc, Arc, Mutex};
use std::{env, panic, thread};

struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropping {}, panicking: {}", self.0, thread::panicking());
    }
}

fn log(lines: u64) -> String {
    let line = |i: u64| {
        let name = ["ada", "Grüße", "lin"][(i % 3) as usize];
        let (year, month, seconds) = (1990 + i % 40, 1 + i % 12, i as f64 / 7.0);
        format!("{year:04}-{month:02} {name}@host{} took {seconds:.3}s\n", i % 7)
    };
    (0..lines).map(line).collect()
}

fn search(text: &str) {
    let totals = Arc::new(Mutex::new(BTreeMap::new()));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for pattern in [r"(\d{3})\d-1[012]", r"(?i)(GRÜ\w+|ada)@host[0-3]", r"took \d*(\d)\.0+s"] {
            let (totals, sender) = (totals.clone(), sender.clone());
            scope.spawn(move || {
                let mut counts = HashMap::<String, u32>::new();
                let regex = Regex::new(pattern).unwrap();
                for found in text.lines().filter_map(|line| regex.captures(line)) {
                    *counts.entry(found[1].to_owned()).or_default() += 1;
                }
                sender.send(u128::from(counts.values().sum::<u32>()).pow(7)).unwrap();
                totals.lock().unwrap().extend(counts);
            });
        }
    });
    println!("{:?}\n{}", totals.lock().unwrap(), receiver.try_iter().sum::<u128>());
}

fn main() {
    let scale: u64 = env::args().nth(1).unwrap().parse().unwrap();
    search(&log(100 * scale));
    println!("{}", Regex::new("(unclosed").unwrap_err());

    panic::set_hook(Box::new(|_| println!("a panic begins")));
    let caught = panic::catch_unwind(|| {
        let _outer = Noisy("outer");
        let _inner = Box::new(Noisy("inner"));
        vec![1, 2, 3][black_box(5)]
    });
    println!("{:?}", caught.unwrap_err().downcast_ref::<String>());
    let joined = thread::spawn(|| {
        let _local = Noisy("local");
        panic::panic_any(7_u8)
    })
    .join();
    println!("{:?}", joined.unwrap_err().downcast_ref::<u8>());
}
