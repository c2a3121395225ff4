// rustc merges the two twins, and keeps no symbol or debug info of one of them. Only price_orders does real
// work. The other functions are called under names that are not theirs, and are merged with nothing.
use std::hint::black_box;
use std::ops::Add;

#[inline(never)]
fn price_orders(n: u64) -> u64 {
    (0..n).fold(n, |x, i| (x ^ i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1)
}

#[inline(never)]
fn audit_ledger(n: u64) -> u64 {
    (0..n).fold(n, |x, i| (x ^ i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1)
}

#[inline(never)]
fn renamed(n: u64) -> u64 {
    (0..n).fold(n, |x, i| (x ^ i).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 2)
}

struct Money(u64);

fn money(n: u64) -> Money {
    Money(n)
}

impl Add<u64> for Money {
    type Output = u64;

    #[inline(never)]
    fn add(self, n: u64) -> u64 {
        (0..n).fold(self.0, |x, i| (x ^ i).wrapping_mul(0x94d0_49bb_1331_11eb) >> 3)
    }
}

fn main() {
    use renamed as nickname;
    let twins = price_orders(black_box(100_000_000)) ^ audit_ledger(black_box(1000));
    let others = nickname(black_box(20_000_000)) ^ (money(twins) + black_box(20_000_000));
    println!("{others}");
}
