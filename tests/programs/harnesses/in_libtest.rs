#![feature(test)]
extern crate test;

#[path = "src/lib.rs"]
mod harnesses;

use harnesses::{set_up, work};

#[bench]
fn plain(bencher: &mut test::Bencher) {
    test::black_box(set_up());
    bencher.iter(|| work(10));
}

#[bench]
#[ignore]
fn ignored(_: &mut test::Bencher) {}

#[test]
fn is_no_benchmark() {
    assert_ne!(work(1), 0);
}
