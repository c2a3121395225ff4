use std::hint::black_box;

fn checked_sum(a: u32, b: u32) -> u32 {
    a + b
}

fn main() {
    black_box(checked_sum(black_box(1), black_box(2)));
    black_box(geometry::churn(black_box(30_000_000)));
    println!(
        "{} {:?}",
        std::env::current_dir().unwrap().display(),
        std::env::args().nth(1)
    );
}
