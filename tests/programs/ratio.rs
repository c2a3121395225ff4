// The same loop runs for 80% of the time in `inlined`, 10% in `called` and 10% in a closure in `with_closure`.
use std::hint::black_box;

#[inline(always)]
fn inlined(mut x: u64, steps: u64) -> u64 {
    for i in 0..steps {
        x = (x ^ i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
    }
    x
}

#[inline(never)]
fn called(mut x: u64, steps: u64) -> u64 {
    for i in 0..steps {
        x = (x ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 1;
    }
    x
}

#[inline(always)]
fn with_closure(x: u64, steps: u64) -> u64 {
    (0..steps).fold(x, |y, i| {
        let mixed = y ^ i;
        mixed.wrapping_mul(0x94d0_49bb_1331_11eb) >> 1
    })
}

fn main() {
    let unit = black_box(10_007);
    let mut x = 1;
    for _ in 0..1200 {
        x = with_closure(called(inlined(x, 8 * unit), unit), unit);
    }
    println!("{x}");
}
