//! `heavy` and `light` share the work 90 : 10, through iterator adaptors and closures.
use std::hint::black_box;

fn heavy(seed: u64, steps: u64) -> u64 {
    (0..steps).map(|i| i ^ 5).fold(seed, |x, i| {
        (x ^ (x >> 29) ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    })
}

fn light(seed: u64, steps: u64) -> u64 {
    (0..steps).map(|i| i ^ 7).fold(seed, |x, i| {
        (x ^ (x >> 31) ^ i).wrapping_mul(0x94d0_49bb_1331_11eb)
    })
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).map_or(6000, |text| text.parse().unwrap());
    let mut x = 1;
    for _ in 0..rounds {
        x = heavy(x, black_box(90_000));
        x = light(x, black_box(10_000));
    }
    println!("{x}");
}
