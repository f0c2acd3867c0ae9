//! CubeCL makes a device's driver calls on one thread, as tasks that other threads submit.

use crate::agent::{AGENT, Agent, Stack};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
struct State {
    running_tasks: u32,
    /// A task lets go of its slices before it queues the work on them, so their release waits for its end.
    released: Vec<(u64, Stack)>,
}

#[derive(Debug, Default)]
pub struct DeviceThread(Mutex<State>);

thread_local! {
    static CURRENT: Arc<DeviceThread> = Arc::default();
}

impl DeviceThread {
    pub fn current() -> Arc<Self> {
        CURRENT.with(Arc::clone)
    }

    pub fn is_current(&self) -> bool {
        CURRENT.try_with(|current| std::ptr::eq(self, &**current)) == Ok(true)
    }

    pub fn reserve(&self, agent: &Agent, bytes: Range<u64>, requested_size: u64) {
        let mut state = self.state();
        // Slices are carved from the start of a gap, so no slice that began earlier can overlap this one.
        let reused = |(address, _): &mut (u64, Stack)| bytes.contains(address);
        for (address, stack) in state.released.extract_if(.., reused) {
            (agent.release)(address, stack);
        }
        (agent.reserve)(bytes.start, requested_size, bytes.end - bytes.start);
    }

    pub fn release(&self, agent: &Agent, address: u64, stack: Stack) {
        let mut state = self.state();
        match state.running_tasks {
            0 => (agent.release)(address, stack),
            _ => state.released.push((address, stack)),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The call that submitted a task.
#[derive(Clone, Copy, Debug)]
pub struct Caller(Stack);

impl Caller {
    pub fn here() -> Self {
        Self(AGENT.as_ref().map_or(0, |agent| (agent.stack)()))
    }

    /// Runs a task on the device's thread. Whatever it does is recorded with this caller's stack.
    pub fn run<Output>(self, task: impl FnOnce() -> Output) -> Output {
        let _running = AGENT.as_ref().map(|agent| Running::start(agent, self.0));
        task()
    }
}

struct Running {
    agent: &'static Agent,
    thread: Arc<DeviceThread>,
    outer_stack: Stack,
}

impl Running {
    fn start(agent: &'static Agent, stack: Stack) -> Self {
        let thread = DeviceThread::current();
        thread.state().running_tasks += 1;
        Self { agent, thread, outer_stack: (agent.borrow_stack)(stack) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        (self.agent.borrow_stack)(self.outer_stack);
        let mut state = self.thread.state();
        state.running_tasks -= 1;
        for (address, stack) in state.released.drain(..) {
            (self.agent.release)(address, stack);
        }
    }
}
