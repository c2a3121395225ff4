// Methods whose names differ only in what a short name leaves out, and a function that is both inlined and called.
use std::future::Future;
use std::hint::black_box;
use std::task::{Context, Waker};

struct Cell<T>(T);

impl Cell<u8> {
    #[inline(always)]
    fn churn(&self, mut x: u64) -> u64 {
        for i in 0..black_box(20_000_000) {
            x = (x ^ i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
        }
        x + u64::from(self.0)
    }
}

impl Cell<u16> {
    #[inline(always)]
    fn churn(&self, mut x: u64) -> u64 {
        for i in 0..black_box(20_000_000) {
            x = (x ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 1;
        }
        x + u64::from(self.0)
    }
}

#[inline(always)]
fn both_ways<T: Into<u64>>(seed: T) -> u64 {
    let mut x = seed.into();
    for i in 0..black_box(20_000_000) {
        x = (x ^ i).wrapping_mul(0x94d0_49bb_1331_11eb) >> 1;
    }
    x
}

async fn later(mut x: u64, // This comment keeps the brace off the first line.
) -> u64 {
    for i in 0..black_box(20_000_000) {
        x = (x ^ i).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 1;
    }
    x
}

fn call<T>(function: fn(u64) -> T, x: u64) -> T {
    black_box(function)(x)
}

fn main() {
    let x = both_ways(Cell(1u16).churn(Cell(1u8).churn(1)));
    let x = black_box(both_ways::<u32> as fn(u32) -> u64)(x as u32);
    let future = call(later, x);
    println!(
        "{:?}",
        std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
    );
}
