//! A floating-point sum. Each addition waits for the one before, and the compiler may not reorder them.
use std::hint::black_box;

#[cfg(not(fixed))]
#[inline(never)]
fn sum(numbers: &[f32]) -> f32 {
    let mut total = 0.0;
    for number in numbers {
        total += number;
    }
    total
}

#[cfg(fixed)]
#[inline(never)]
fn sum(numbers: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    let chunks = numbers.chunks_exact(16);
    let remainder = chunks.remainder();
    for chunk in chunks {
        for k in 0..16 {
            sums[k] += chunk[k];
        }
    }
    sums.iter().chain(remainder).sum()
}

fn main() {
    let numbers: Vec<f32> = (0..8192).map(|i| (i % 7) as f32).collect();
    let mut total = 0.0;
    for _ in 0..100_000 {
        total = black_box(sum(black_box(&numbers)));
    }
    println!("{total}");
}
