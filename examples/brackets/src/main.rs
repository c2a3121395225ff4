//! usage: brackets [naive|reserved] [PAIRS]

use std::process::ExitCode;

/// Seventeen pairs would take gigabytes.
const MOST_PAIRS: usize = 16;

fn main() -> ExitCode {
    let mut generate: fn(usize) -> Vec<String> = brackets::naive;
    let mut pairs = 12;
    for word in std::env::args().skip(1) {
        match (word.as_str(), word.parse()) {
            ("naive", _) => generate = brackets::naive,
            ("reserved", _) => generate = brackets::reserved,
            (_, Ok(n)) if n <= MOST_PAIRS => pairs = n,
            _ => {
                eprintln!("usage: brackets [naive|reserved] [PAIRS, up to {MOST_PAIRS}]");
                return ExitCode::from(2);
            }
        }
    }
    let all = generate(pairs);
    let in_strings: usize = all.iter().map(|text| text.capacity() - text.len()).sum();
    let in_list = (all.capacity() - all.len()) * std::mem::size_of::<String>();
    println!(
        "{} strings, {} bytes of spare capacity",
        all.len(),
        in_strings + in_list
    );
    ExitCode::SUCCESS
}
