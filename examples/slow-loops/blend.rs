//! Adds each row of a grid to the next. Every `rows[y][x]` checks its indexes.
use std::hint::black_box;

#[cfg(not(fixed))]
#[inline(never)]
fn blend(rows: &mut [Vec<u8>], width: usize) {
    for y in 1..rows.len() {
        for x in 0..width {
            rows[y][x] = rows[y][x].wrapping_add(rows[y - 1][x]);
        }
    }
}

#[cfg(fixed)]
#[inline(never)]
fn blend(rows: &mut [Vec<u8>], width: usize) {
    for y in 1..rows.len() {
        let (above, below) = rows.split_at_mut(y);
        for (cell, upper) in below[0][..width].iter_mut().zip(&above[y - 1]) {
            *cell = cell.wrapping_add(*upper);
        }
    }
}

fn main() {
    let mut rows = vec![vec![1u8; 4096]; 5];
    for _ in 0..40_000 {
        blend(black_box(&mut rows), black_box(4096));
    }
    println!("{}", rows[4][7]);
}
