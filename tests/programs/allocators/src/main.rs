//! The same allocations under the allocator that a feature chooses.

use std::hint::black_box;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(feature = "tikv-jemallocator")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

#[cfg(any(feature = "pool", feature = "counting"))]
mod own;

#[repr(align(256))]
struct Aligned([u8; 512]);

#[inline(never)]
fn work() {
    let mut numbers = Vec::new();
    for i in 0..100_000u64 {
        numbers.push(i); // grown
    }
    black_box(&numbers);
    for i in 0..3000 {
        black_box(Box::new([i; 10])); // boxed
    }
    black_box(vec![0u8; 70_000]); // zeroed
    black_box(black_box(Box::new(Aligned([1; 512]))).0[0]); // aligned
}

fn main() {
    std::thread::spawn(work).join().unwrap();
    work();
}
