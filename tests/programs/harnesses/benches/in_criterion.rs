use criterion::{criterion_group, criterion_main, BatchSize, Criterion};
use harnesses::{set_up, work};

fn all(criterion: &mut Criterion) {
    criterion.bench_function("plain", |bencher| bencher.iter(|| work(10)));
    criterion.bench_function("with_input", |bencher| {
        bencher.iter_batched(set_up, |_| work(10), BatchSize::SmallInput)
    });
}

criterion_group!(benches, all);
criterion_main!(benches);
