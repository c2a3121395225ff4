//! Sums the weights of some bytes. A slice may be too short for a byte, and an array of 256 cannot be.
use std::hint::black_box;

#[cfg(not(fixed))]
type Weights = [u32];
#[cfg(fixed)]
type Weights = [u32; 256];

#[inline(never)]
fn lookup(weights: &Weights, text: &[u8]) -> u32 {
    let mut total = 0u32;
    for &byte in text {
        total = total.wrapping_add(weights[usize::from(byte)]);
    }
    total
}

fn main() {
    let weights: [u32; 256] = std::array::from_fn(|i| i as u32 % 5);
    let text: Vec<u8> = (0..8192u32).map(|i| (i * 31) as u8).collect();
    let mut total = 0;
    for _ in 0..100_000 {
        total = black_box(lookup(black_box::<&Weights>(&weights), black_box(&text)));
    }
    println!("{total}");
}
