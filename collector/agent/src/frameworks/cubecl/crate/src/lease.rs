//! CubeCL has no call that frees a slice: it is free once the pool holds its only reference.
//! A lease lies beside each reference, and so sees that moment.

use crate::agent::{AGENT, Agent, Stack};
use crate::device_thread::DeviceThread;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
struct Place {
    address: u64,
    thread: Arc<DeviceThread>,
}

#[derive(Debug, Default)]
struct Slice {
    handles: u32,
    bindings: u32,
    place: Option<Place>,
    /// Where the program dropped its last handle. Queued tasks may hold bindings for longer.
    dropped_at: Option<Stack>,
}

impl Slice {
    fn release_if_unused(&mut self, agent: &Agent) {
        let is_unused = self.handles + self.bindings <= 1;
        if let Some(Place { address, thread }) = self.place.take_if(|_| is_unused) {
            let stack = self.dropped_at.take().unwrap_or_else(|| (agent.stack)());
            thread.release(agent, address, stack);
        }
    }
}

#[derive(Debug)]
pub struct Lease {
    slice: Option<Arc<Mutex<Slice>>>,
    is_binding: bool,
}

impl Lease {
    /// For a new handle.
    pub fn first() -> Self {
        Self::counted(AGENT.as_ref().map(|_| Arc::default()), false)
    }

    pub fn binding(&self) -> Self {
        Self::counted(self.slice.clone(), true)
    }

    /// The pool has handed out these bytes. `size` includes its padding.
    pub fn reserve(&self, address: u64, requested_size: u64, size: u64) {
        let Some((agent, mut slice)) = self.lock().filter(|_| size > 0) else {
            return;
        };
        let thread = DeviceThread::current();
        thread.reserve(agent, address..address + size, requested_size);
        slice.place = Some(Place { address, thread });
        slice.dropped_at = None;
    }

    /// The pool has bound the reserved bytes to the program's own handle, which may be gone already.
    pub fn hand_over(&self, assigned: &Self) {
        let place = self.lock().and_then(|(_, mut slice)| slice.place.take());
        if let Some((agent, mut slice)) = assigned.lock() {
            slice.place = place;
            slice.release_if_unused(agent);
        }
    }

    fn counted(slice: Option<Arc<Mutex<Slice>>>, is_binding: bool) -> Self {
        let lease = Self { slice, is_binding };
        if let Some((_, mut slice)) = lease.lock() {
            *lease.count_in(&mut slice) += 1;
        }
        lease
    }

    fn count_in<'a>(&self, slice: &'a mut Slice) -> &'a mut u32 {
        match self.is_binding {
            true => &mut slice.bindings,
            false => &mut slice.handles,
        }
    }

    fn lock(&self) -> Option<(&'static Agent, MutexGuard<'_, Slice>)> {
        let slice = self.slice.as_ref()?.lock();
        Some((AGENT.as_ref()?, slice.unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Clone for Lease {
    fn clone(&self) -> Self {
        Self::counted(self.slice.clone(), self.is_binding)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some((agent, mut slice)) = self.lock() else {
            return;
        };
        *self.count_in(&mut slice) -= 1;
        let by_pool = slice.place.as_ref().is_some_and(|place| place.thread.is_current());
        if !self.is_binding && slice.handles == 1 && !by_pool {
            slice.dropped_at = Some((agent.stack)());
        }
        slice.release_if_unused(agent);
    }
}
