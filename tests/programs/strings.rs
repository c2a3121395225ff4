// String constants, which rustc ends with no mark, and whose length is often far from their address.
use std::hint::black_box;

#[inline(never)]
fn chosen(number: usize) -> &'static str {
    if number > 3 {
        "alpha"
    } else {
        "the other"
    }
}

#[inline(never)]
fn printed(number: usize) {
    println!("plain text");
    println!("{number:>5} units and {} more", number + 1);
}

fn main() {
    let number = std::env::args().count();
    black_box(chosen(number));
    printed(number);
}
