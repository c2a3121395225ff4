//! Two threads, whose closures are both written in `main`, share the work 90 : 10. They take turns,
//! so that a change in the machine's speed touches both alike.
use std::hint::black_box;
use std::sync::mpsc::channel;
use std::thread::Builder;

fn main() {
    let unit: u64 = black_box(3_000_000);
    let (to_second, from_first) = channel();
    let (to_first, from_second) = channel();
    let big = Builder::new().name("big".into()).spawn(move || {
        let mut x = 1u64;
        for _ in 0..30 {
            x = (0..9 * unit).fold(x, |x, i| (x ^ (x >> 29) ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9));
            to_second.send(x).unwrap();
            x = from_second.recv().unwrap();
        }
        x
    });
    let small = Builder::new().name("small".into()).spawn(move || {
        for x in from_first {
            let x = (0..unit).fold(x, |x: u64, i| {
                (x ^ (x >> 31) ^ i).wrapping_mul(0x94d0_49bb_1331_11eb)
            });
            to_first.send(x).unwrap();
        }
    });
    println!("{}", big.unwrap().join().unwrap());
    small.unwrap().join().unwrap();
}
