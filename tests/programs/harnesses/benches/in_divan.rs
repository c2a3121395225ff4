use harnesses::{set_up, work};

#[divan::bench(args = [10, 20])]
fn plain(size: u64) -> u64 {
    work(size)
}

#[divan::bench]
fn with_input(bencher: divan::Bencher) {
    bencher.with_inputs(set_up).bench_values(|_| work(10));
}

#[divan::bench(ignore)]
fn ignored() {}

fn main() {
    divan::main();
}
