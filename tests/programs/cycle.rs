//! Two nodes that keep each other alive, among maps and strings that are freed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::rc::Rc;

struct Node {
    next: RefCell<Option<Rc<Node>>>,
}

fn node(next: Option<Rc<Node>>) -> Rc<Node> {
    Rc::new(Node {
        next: RefCell::new(next),
    })
}

fn main() {
    let names: BTreeMap<u32, String> = (0..5000).map(|i| (i, format!("name {i}"))).collect();
    let first = node(None);
    *first.next.borrow_mut() = Some(node(Some(first.clone())));
    black_box(&first);
    let length = std::thread::spawn(move || names.len()).join().unwrap();
    println!("{length}");
}
