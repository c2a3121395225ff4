//! An allocator of the program's own: a pool that never calls malloc, or a wrapper that counts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

static mut ARENA: [u8; 1 << 26] = [0; 1 << 26];
static USED: AtomicUsize = AtomicUsize::new(0);
static FREED: AtomicUsize = AtomicUsize::new(0);

struct Own;

unsafe impl GlobalAlloc for Own {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = USED.fetch_add(layout.size() + layout.align(), Ordering::Relaxed);
        if cfg!(feature = "counting") {
            return System.alloc(layout);
        }
        let block = std::ptr::addr_of_mut!(ARENA).cast::<u8>().add(start);
        block.add(block.align_offset(layout.align()))
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        std::hint::black_box(&FREED).store(block as usize, Ordering::Relaxed);
        if cfg!(feature = "counting") {
            System.dealloc(block, layout);
        }
    }
}

#[global_allocator]
static ALLOCATOR: Own = Own;
