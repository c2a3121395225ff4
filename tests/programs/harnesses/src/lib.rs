//! Work whose amount a test changes by editing the compiled program, so that one build serves as two.
use std::hint::black_box;
use std::sync::OnceLock;

static KNOB: [u8; 10] = *b"PERCENT=\x64\x00";

/// Takes `size` steps for each percent, and makes one allocation for each 100 percent.
#[inline(never)]
pub fn work(size: u64) -> u64 {
    let knob = black_box(&KNOB);
    let percent = u64::from(u16::from_le_bytes([knob[8], knob[9]]));
    for _ in 0..percent / 100 {
        black_box(Box::new(percent));
    }
    static ONCE: OnceLock<u64> = OnceLock::new();
    steps(size * percent, *ONCE.get_or_init(set_up))
}

/// Far more than `work`, and never part of an iteration.
#[inline(never)]
pub fn set_up() -> u64 {
    steps(50_000, 1)
}

#[inline(always)]
fn steps(count: u64, mut state: u64) -> u64 {
    for _ in 0..count {
        state = black_box((state ^ state >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    }
    state
}
