//! The agent's functions for CubeCL, found at run time.

use std::sync::LazyLock;

/// The agent's id of a stack. 0 stands for none.
pub type Stack = u32;

pub struct Agent {
    pub stack: extern "C" fn() -> Stack,
    /// Returns the stack that it replaces.
    pub borrow_stack: extern "C" fn(Stack) -> Stack,
    pub reserve: extern "C" fn(address: u64, requested_size: u64, size: u64),
    pub release: extern "C" fn(address: u64, Stack),
}

#[cfg(test)]
use crate::tests::find_agent;

pub static AGENT: LazyLock<Option<Agent>> = LazyLock::new(find_agent);

#[cfg(not(test))]
fn find_agent() -> Option<Agent> {
    use std::ffi::{CStr, c_char, c_void};

    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }

    unsafe fn find<Function>(name: &CStr) -> Option<Function> {
        let address = unsafe { dlsym(std::ptr::null_mut(), name.as_ptr()) };
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }

    // SAFETY: these are the signatures in `slices.cpp`.
    unsafe {
        Some(Agent {
            stack: find(c"memlane_cubecl_stack")?,
            borrow_stack: find(c"memlane_cubecl_borrow_stack")?,
            reserve: find(c"memlane_cubecl_reserve")?,
            release: find(c"memlane_cubecl_release")?,
        })
    }
}
