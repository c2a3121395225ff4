//! Loops with bounds checks: of indexes that they write, and of one inside the standard library.
use std::hint::black_box;
use std::io::{Result, Write};

/// Takes only as many bytes at a time as it was told to, so `write_all` must check its slice.
struct Trickle {
    step: usize,
    sum: u8,
}

impl Write for Trickle {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.sum ^= bytes.first().unwrap_or(&0);
        Ok(self.step)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

#[inline(never)]
fn in_library(out: &mut Trickle, bytes: &[u8]) -> bool {
    out.write_all(bytes).is_ok()
}

#[inline(never)]
fn in_vector(values: Vec<u8>, indexes: &[usize]) -> u8 {
    indexes.iter().fold(0, |sum, &index| sum ^ values[index])
}

#[inline(never)]
fn in_range(values: &[u8], ends: &[usize]) -> usize {
    ends.iter().map(|&end| values[..end].len()).sum()
}

#[inline(never)]
fn swapped(values: &mut [u8], indexes: &[usize]) {
    for &index in indexes {
        values.swap(index, index / 2);
    }
}

fn main() {
    let mut values = black_box(vec![1, 2, 3]);
    let indexes = black_box(vec![2, 0]);
    let mut out = black_box(Trickle { step: 1, sum: 0 });
    swapped(&mut values, &indexes);
    println!("{}", in_library(&mut out, &values));
    println!("{}", in_range(&values, &indexes));
    println!("{}", in_vector(values, &indexes));
}
