//! `heavy` and `light` are inlined into `main`, and divide nine and one parts of an array.
//! Prints how many nanoseconds each took by the program's own clock.
use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 5000;
const PART: usize = 10_000;

fn heavy(values: &mut [f64]) {
    for value in values {
        *value /= 1.1;
    }
}

fn light(values: &mut [f64]) {
    for value in values {
        *value /= 1.1;
    }
}

fn main() {
    let mut values = vec![1e200; 10 * PART];
    let (nine_parts, one_part) = values.split_at_mut(9 * PART);
    let (mut in_heavy, mut in_light) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..black_box(ROUNDS) {
        let start = Instant::now();
        heavy(black_box(&mut *nine_parts));
        let middle = Instant::now();
        light(black_box(&mut *one_part));
        let end = Instant::now();
        in_heavy += middle - start;
        in_light += end - middle;
    }
    println!("heavy {}\nlight {}", in_heavy.as_nanos(), in_light.as_nanos());
}
