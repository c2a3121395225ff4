//! A global allocator that never calls malloc.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};

const SIZE: usize = 1 << 26;
static mut ARENA: [u8; SIZE] = [0; SIZE];
static USED: AtomicUsize = AtomicUsize::new(0);

struct Bump;

unsafe impl GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = USED.fetch_add(layout.size() + layout.align(), Ordering::Relaxed);
        let block = std::ptr::addr_of_mut!(ARENA).cast::<u8>().add(start);
        block.add(block.align_offset(layout.align()))
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Bump = Bump;

fn main() {
    std::hint::black_box(vec![1u8; SIZE / 2]);
    std::thread::sleep(std::time::Duration::from_millis(300));
}
