//! All balanced strings of `n` pairs of brackets, made in two ways. docs/tutorial.md goes from one to the other.

/// The most pairs whose strings a `u64` can stand for.
pub const MAX_PAIRS: usize = 31;

/// Lets each string, and the list of them, grow as it is filled.
pub fn naive(n: usize) -> Vec<String> {
    let mut all = Vec::new();
    for shape in shapes(n) {
        let mut text = String::new();
        for position in (0..2 * n).rev() {
            text.push(bracket(shape, position));
        }
        all.push(text);
    }
    all
}

/// Asks for each block once, at its final size.
pub fn reserved(n: usize) -> Vec<String> {
    let mut all = Vec::with_capacity(count(n));
    for shape in shapes(n) {
        let mut text = String::with_capacity(2 * n);
        for position in (0..2 * n).rev() {
            text.push(bracket(shape, position));
        }
        all.push(text);
    }
    all
}

/// How many strings there are: the Catalan number.
pub fn count(n: usize) -> usize {
    (0..n as u128).fold(1, |c, i| c * (4 * i + 2) / (i + 2)) as usize
}

fn bracket(shape: u64, position: usize) -> char {
    if shape >> position & 1 == 1 {
        '('
    } else {
        ')'
    }
}

/// The strings as bits, with 1 for an opening bracket, from `()()()` up to `((()))`.
fn shapes(n: usize) -> impl Iterator<Item = u64> {
    const PAIRS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    assert!(n <= MAX_PAIRS);
    let first = PAIRS & ((1 << (2 * n)) - 1);
    let last = ((1 << n) - 1) << n;
    std::iter::successors(Some(first), move |&shape| {
        (shape != last).then(|| {
            // The last run of opening brackets gives one to the left; the others become pairs at the end.
            let closing = shape.trailing_zeros();
            let opening = (shape >> closing).trailing_ones();
            (shape + (1 << closing)) | (PAIRS & ((1 << (2 * (opening - 1))) - 1))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_balanced(text: &str) -> bool {
        let step = |depth: usize, c| {
            if c == '(' {
                Some(depth + 1)
            } else {
                depth.checked_sub(1)
            }
        };
        text.chars().try_fold(0, step) == Some(0)
    }

    #[test]
    fn both_give_every_balanced_string_once() {
        for (n, expected) in [1, 1, 2, 5, 14, 42, 132, 429, 1430].into_iter().enumerate() {
            let all = naive(n);
            assert_eq!(all, reserved(n));
            assert_eq!((all.len(), count(n)), (expected, expected));
            assert!(all.iter().all(|text| text.len() == 2 * n && is_balanced(text)));
            assert!(all.windows(2).all(|pair| pair[0] > pair[1]));
        }
    }
}
