use geometry::{Area, Pair, Square};
use std::future::Future;
use std::hint::black_box;
use std::task::{Context, Waker};

fn answer() -> i32 {
    if cfg!(feature = "big") {
        4200
    } else {
        42
    }
}

fn flagged() -> i32 {
    if cfg!(from_config) {
        7001
    } else {
        7000
    }
}

async fn fetch(key: u32) -> u32 {
    key.wrapping_mul(1313)
}

fn main() {
    let seed = black_box(3u32);
    let scale = |x: u32| x.wrapping_mul(7777);
    let fetched = std::pin::pin!(fetch(seed)).poll(&mut Context::from_waker(Waker::noop()));
    println!("{} {} {} {fetched:?}", answer(), flagged(), scale(seed));
    println!(
        "{} {}",
        Pair(seed, black_box(5)).product(),
        Pair(black_box(1.5f64), 2.5).product()
    );
    println!(
        "{} {}",
        Square(seed).area(),
        geometry::churn(black_box(30_000_000))
    );
    println!(
        "{:?} {:?}",
        std::env::args().skip(1).collect::<Vec<_>>(),
        std::env::var("CARGO_PKG_NAME")
    );
}
