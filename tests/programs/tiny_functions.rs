//! Functions that an optimiser folds into one instruction of their caller. One has two instances.
use std::hint::black_box;
use std::ops::Add;

#[inline]
fn twice<Number: Add<Output = Number> + Copy>(value: Number) -> Number {
    value + value
}

fn next(value: u64) -> u64 {
    value + 1
}

fn main() {
    eprintln!("running {}", std::env::args().next().unwrap());
    let mut sum = 0;
    for i in 0..black_box(1000u32) {
        sum += next(twice(u64::from(twice(i))));
    }
    println!("sum {sum}");
}
