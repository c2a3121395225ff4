//! A loop that is vectorised, but for the oldest x86-64 processors. The fix is a flag.
use std::hint::black_box;

#[inline(never)]
fn mix(values: &mut [u32]) {
    for value in values {
        *value = (*value ^ *value >> 15).wrapping_mul(0x2c1b_3c6d);
    }
}

fn main() {
    let mut values: Vec<u32> = (0..4096).collect();
    for _ in 0..300_000 {
        mix(black_box(&mut values));
    }
    println!("{}", values[7]);
}
