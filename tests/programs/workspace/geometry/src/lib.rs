use std::ops::Mul;

pub struct Pair<T>(pub T, pub T);

impl<T: Mul<Output = T> + Copy> Pair<T> {
    pub fn product(&self) -> T {
        self.0 * self.1
    }
}

pub trait Area {
    fn area(&self) -> u32;
}

pub struct Square(pub u32);

impl Area for Square {
    fn area(&self) -> u32 {
        self.0.wrapping_mul(self.0) ^ 4321
    }
}

pub fn never_used<T: Copy>(value: T) -> (T, T) {
    (value, value)
}

pub fn pick(values: &[u32], index: usize) -> u32 {
    values[index]
}

pub fn churn(rounds: u64) -> u64 {
    (1..rounds).fold(1, |x, i| (x ^ (x >> 7)).wrapping_mul(i | 1))
}
