//! Two threads, whose closures are both written in `main`, share the work 90 : 10.
use std::hint::black_box;
use std::thread::Builder;

fn main() {
    let unit: u64 = black_box(60_000_000);
    let big = Builder::new().name("big".into()).spawn(move || {
        (0..9 * unit).fold(1u64, |x, i| {
            (x ^ (x >> 29) ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        })
    });
    let a = big.unwrap().join().unwrap();
    let small = Builder::new().name("small".into()).spawn(move || {
        (0..unit).fold(2u64, |x, i| {
            (x ^ (x >> 31) ^ i).wrapping_mul(0x94d0_49bb_1331_11eb)
        })
    });
    println!("{}", a ^ small.unwrap().join().unwrap());
}
