//! Counts the keys of one bucket. The remainder by a size that is known only at run time takes a division.
use std::hint::black_box;

#[inline(never)]
fn buckets(keys: &[u64], size: u64) -> usize {
    #[cfg(not(fixed))]
    let bucket = |key: u64| key % size;
    #[cfg(fixed)]
    let bucket = |key: u64| key & (size - 1);
    keys.iter().filter(|&&key| bucket(key) == 0).count()
}

fn main() {
    let keys: Vec<u64> = (1..4096u64)
        .map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .collect();
    let mut count = 0;
    for _ in 0..30_000 {
        count += buckets(black_box(&keys), black_box(64));
    }
    println!("{count}");
}
