//! Chains of iterators, slices and collections, as everyday Rust uses them. The arguments are the
//! scale and, optionally, the name of the one kernel to run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::env;
use std::hint::black_box;

fn numbers(count: usize, limit: u32) -> Vec<u32> {
    let next = |state: &u32| Some(state.wrapping_mul(1664525).wrapping_add(1013904223));
    std::iter::successors(Some(limit), next).map(|n| (n >> 8) % limit).take(black_box(count)).collect()
}

fn chains() -> u64 {
    let (a, b) = (numbers(4000, 1000), numbers(4000, 777));
    (1..40u32)
        .map(|round| {
            let dot: u32 = a.iter().zip(&b).map(|(x, y)| x * (y ^ round)).sum();
            let rises = a.windows(2).filter(|pair| pair[0] + round < pair[1]).count();
            let peak = b.iter().enumerate().max_by_key(|&(_, n)| n ^ round).map_or(0, |(i, _)| i);
            let sums: Vec<u32> = a.chunks_exact(4).map(|four| four.iter().sum()).rev().collect();
            u64::from(dot) + (rises + peak) as u64 + u64::from(sums[round as usize])
        })
        .sum()
}

fn matrices() -> u64 {
    let side = black_box(90);
    let a: Vec<f64> = numbers(side * side, 16).into_iter().map(f64::from).collect();
    let mut square = vec![0.0; side * side];
    for (out, row) in square.chunks_mut(side).zip(a.chunks(side)) {
        for (factor, other) in row.iter().zip(a.chunks(side)) {
            out.iter_mut().zip(other).for_each(|(sum, x)| *sum += factor * x);
        }
    }
    let mut trace = 0.0;
    for i in 0..side {
        for k in 0..side {
            trace += square[i * side + k] * a[k * side + i];
        }
    }
    trace as u64
}

fn sorting() -> u64 {
    let mut pairs: Vec<(u32, u32)> = numbers(20000, 1 << 20).iter().map(|n| (n % 50, *n)).collect();
    pairs.sort_unstable();
    pairs.sort_by_key(|pair| pair.1 % 977);
    let mut heap: BinaryHeap<_> = pairs.iter().map(|pair| Reverse(pair.1)).step_by(3).collect();
    std::iter::from_fn(|| heap.pop()).fold(0, |hash: u64, n| hash.wrapping_mul(31) ^ u64::from(n.0))
}

fn words() -> u64 {
    let letters: Vec<char> = "eetaoinsé  ".chars().collect();
    let text: String = numbers(60000, 11).iter().map(|&n| letters[n as usize]).collect();
    let mut counts = HashMap::<&str, u64>::new();
    text.split_whitespace().for_each(|word| *counts.entry(word).or_default() += 1);
    let ranking: BTreeMap<String, u64> =
        counts.iter().map(|(word, count)| (word.chars().rev().collect(), *count)).collect();
    ranking.iter().zip(1..).map(|((word, count), place)| word.len() as u64 * count * place).sum()
}

enum Step {
    Push(u32),
    Add,
    Scale { by: u32 },
    Swap,
}

fn execute(steps: &[Step], stack: &mut Vec<u32>) -> Option<u32> {
    for step in steps {
        let top = stack.pop()?;
        match *step {
            Step::Push(n) => stack.extend([top, n]),
            Step::Add => *stack.last_mut()? += top & 0xff,
            Step::Scale { by } => stack.push(top.checked_mul(by).unwrap_or(by) % 65521),
            Step::Swap => {
                let under = std::mem::replace(stack.last_mut()?, top);
                stack.push(under);
            }
        }
    }
    stack.pop()
}

fn machine() -> u64 {
    let steps: Vec<Step> = numbers(100, 999)
        .into_iter()
        .flat_map(|n| [Step::Push(n), Step::Swap, Step::Scale { by: n }, Step::Add])
        .collect();
    (0..1000).filter_map(|n| execute(black_box(&steps), &mut vec![n])).map(u64::from).sum()
}

fn main() {
    let scale: u32 = env::args().nth(1).unwrap().parse().unwrap();
    // With its repeats at a scale of 100.
    let kernels: [(&str, fn() -> u64, u32); 5] = [
        ("chains", chains, 200),
        ("matrices", matrices, 300),
        ("sorting", sorting, 60),
        ("words", words, 30),
        ("machine", machine, 80),
    ];
    for (name, run, repeats) in kernels {
        if env::args().nth(2).map_or(true, |only| only == name) {
            let total = (0..=repeats * scale / 100).fold(0, |sum: u64, _| sum.wrapping_add(run()));
            println!("{name} {total:x}");
        }
    }
}
