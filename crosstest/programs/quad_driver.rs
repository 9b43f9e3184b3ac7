//! Computes on f128, for which only Rust's runtime has the routines on every target.
#![feature(f16, f128)]

use std::hint::black_box;

fn show(name: &str, x: f128) {
    // The sign and payload of a NaN are not specified.
    if x.is_nan() {
        println!("{name} nan");
    } else {
        println!("{name} {:032x}", x.to_bits());
    }
}

// The integers push the floats along, out of the registers and onto the stack.
#[inline(never)]
fn weigh(i: i32, a: f128, j: i32, b: f128, c: f64) -> f128 {
    a * i as f128 - b * j as f128 + c as i32 as f128
}

fn main() {
    let values = [0.0, -0.0, 1.0, -2.5, 0.1, 65504.5, 3e9, -1e19, 1e30, 1e4000, 1e-4940,
                  f128::INFINITY, f128::NAN];
    for a in black_box(values) {
        for b in black_box(values) {
            for (name, x) in [("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)] {
                show(name, x);
            }
            show("weigh", weigh(black_box(3), a, black_box(-7), b, black_box(9.3)));
            println!("{:?}", [a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b)]);
        }
        println!("{:?}", (a as i8, a as i32, a as u32, a as i64, a as u64, a as i128, a as u128));
        show("negated", -a);
        show("magnitude", a.abs());
        // On ARM32, Rust's routines for these keep the narrow float in core registers, though LLVM
        // passes it in a VFP register. So rustc's own build prints rubbish.
        if cfg!(not(target_arch = "arm")) {
            let (half, single, double) = black_box((a as f16, a as f32, a as f64));
            println!("{:?} {single:?} {double:?}", half as f32);
            for x in [half as f128, single as f128, double as f128] {
                show("widened", x);
            }
        }
    }
    for n in black_box([0, 1, -1, 0x8765_4321, -0x1234_5678_9abc_def1, i128::MAX - 12345]) {
        for x in [n as i16 as f128, n as i32 as f128, n as u32 as f128, n as i64 as f128,
                  n as u64 as f128, n as f128, n as u128 as f128] {
            show("integer", x);
        }
    }
}
