//! A loop that calls a tiny function, which it is not allowed to inline.
use std::hint::black_box;

#[cfg_attr(not(fixed), inline(never))]
#[cfg_attr(fixed, inline)]
fn limit(sample: i16) -> i16 {
    sample.clamp(-1000, 1000)
}

#[inline(never)]
fn clamp(samples: &mut [i16]) {
    for sample in samples {
        *sample = limit(*sample);
    }
}

fn main() {
    let mut samples: Vec<i16> = (-4096..4096).collect();
    for _ in 0..40_000 {
        clamp(black_box(&mut samples));
    }
    println!("{}", samples.iter().map(|&sample| i32::from(sample)).sum::<i32>());
}
