use crate::agent::{Agent, Stack};
use crate::{Caller, Lease};
use std::cell::{Cell, RefCell};

thread_local! {
    static TOLD: RefCell<Vec<String>> = RefCell::default();
    static STACK: Cell<Stack> = Cell::default();
}

pub fn find_agent() -> Option<Agent> {
    extern "C" fn stack() -> Stack {
        STACK.get()
    }
    extern "C" fn borrow_stack(stack: Stack) -> Stack {
        STACK.replace(stack)
    }
    extern "C" fn reserve(address: u64, requested_size: u64, size: u64) {
        tell(format!("reserve {address} {requested_size}/{size} at {}", stack()));
    }
    extern "C" fn release(address: u64, stack: Stack) {
        tell(format!("release {address} at {stack}"));
    }
    Some(Agent { stack, borrow_stack, reserve, release })
}

fn tell(call: String) {
    TOLD.with_borrow_mut(|told| told.push(call));
}

/// As the pool does it. Gives the pool's own reference.
fn initialise(handle: Lease, address: u64) -> Lease {
    let in_slice = Lease::first();
    let reserved = in_slice.clone();
    reserved.reserve(address, 100, 256);
    reserved.hand_over(&handle);
    handle
}

#[test]
fn a_slice_lives_until_only_the_pool_holds_it() {
    let handle = Lease::first();
    let _pools = initialise(handle.clone(), 512);
    let binding = handle.binding();
    drop(handle);
    assert_eq!(TOLD.take(), ["reserve 512 100/256 at 0"]);
    drop(binding);
    assert_eq!(TOLD.take(), ["release 512 at 0"]);
}

#[test]
fn a_handle_may_be_dropped_before_it_is_bound() {
    let _pools = initialise(Lease::first(), 512);
    assert_eq!(TOLD.take(), ["reserve 512 100/256 at 0", "release 512 at 0"]);
}

#[test]
fn a_task_has_its_callers_stack_and_releases_after_its_work() {
    STACK.set(7);
    let caller = Caller::here();
    STACK.set(0);
    caller.run(|| {
        let _first = initialise(Lease::first(), 512);
        let _second = initialise(Lease::first(), 1024);
        tell("launch".into());
        let _reuses_first = initialise(Lease::first(), 512);
    });
    let told = TOLD.take();
    assert_eq!(told[2..5], ["launch", "release 512 at 7", "reserve 512 100/256 at 7"]);
    assert_eq!(told[5..], ["release 1024 at 7", "release 512 at 7"]);
    assert_eq!(STACK.get(), 0);
}
