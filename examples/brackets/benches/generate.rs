use brackets::naive as generate;
use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
use std::hint::black_box;

fn by_size(criterion: &mut Criterion) {
    for pairs in [4, 6, 8] {
        let id = BenchmarkId::new("generate", pairs);
        criterion.bench_with_input(id, &pairs, |bencher, &n| bencher.iter(|| generate(black_box(n))));
    }
}

criterion_group!(all, by_size);
criterion_main!(all);
