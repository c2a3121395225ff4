//! Calls that a panic ends. `nap` and `rest` are as in detours.c.
use std::hint::black_box;
use std::panic;
use std::thread::sleep;
use std::time::{Duration, Instant};

#[inline(never)]
fn nap() {
    sleep(Duration::from_millis(20));
    black_box(1);
}

#[inline(never)]
fn rest(started: Instant) {
    println!("before_rest {}", started.elapsed().as_nanos());
    sleep(Duration::from_millis(100));
    black_box(2);
}

#[inline(never)]
fn clean_up() {
    black_box(3);
}

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        clean_up();
    }
}

#[inline(never)]
fn fail(round: u32) {
    if round == 999 {
        nap();
    }
    assert!(round & 1 == 0, "odd");
    black_box(4);
}

#[inline(always)]
fn inlined_between(round: u32) {
    black_box(5);
    fail(round);
    black_box(6);
}

#[inline(never)]
fn guarded(round: u32) {
    let _guard = Guard;
    inlined_between(round);
}

#[inline(never)]
fn pass_on(round: u32) {
    if let Err(payload) = panic::catch_unwind(|| guarded(round)) {
        panic::resume_unwind(payload);
    }
}

#[inline(never)]
fn unaware(round: u32) {
    pass_on(round);
    black_box(8);
}

fn main() {
    let started = Instant::now();
    panic::set_hook(Box::new(|_| {}));
    let mut caught = 0;
    for round in 0..1000 {
        caught += u32::from(panic::catch_unwind(|| unaware(round)).is_err());
    }
    rest(started);
    println!("caught {caught}");
}
