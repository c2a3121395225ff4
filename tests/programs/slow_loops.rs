//! Three slow loops, each for another reason. With an argument only `dot` is hot.
use std::hint::black_box;

#[inline(never)]
fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

#[inline(never)]
fn pick(values: &[u64], picks: &[usize]) -> u64 {
    let mut total = 0;
    for &index in picks {
        total ^= values[index];
    }
    total
}

#[inline(never)]
fn shrink(values: &mut [f64]) {
    for value in values {
        *value /= 1.000_001;
    }
}

fn main() {
    let rounds = if std::env::args().len() > 1 { 1 } else { 40_000 };
    let mut floats = vec![1.5; 4096];
    let picks: Vec<usize> = (0..4096).map(|i| i * 7 % 64).collect();
    for _ in 0..100_000 {
        black_box(dot(black_box(&floats), black_box(&floats)));
    }
    for _ in 0..rounds {
        black_box(pick(black_box(&[3; 64]), black_box(&picks)));
        shrink(black_box(&mut floats));
    }
}
