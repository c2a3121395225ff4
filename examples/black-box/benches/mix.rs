use black_box::mix;
use criterion::{criterion_group, criterion_main, Criterion};
use std::hint::black_box;

fn careless() -> u32 {
    mix(20)
}

fn careful() -> u32 {
    mix(black_box(20))
}

fn benchmarks(criterion: &mut Criterion) {
    criterion.bench_function("careless", |bencher| bencher.iter(careless));
    criterion.bench_function("careful", |bencher| bencher.iter(careful));
}

criterion_group!(all, benchmarks);
criterion_main!(all);
