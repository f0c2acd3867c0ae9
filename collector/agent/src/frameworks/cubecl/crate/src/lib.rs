//! Tells Memlane's agent of CubeCL's slices, and of the call behind each task.
//!
//! `annotate.py` adds the calls to a copy of CubeCL. Outside `memlane-run` they report nothing.

mod agent;
mod device_thread;
mod lease;
#[cfg(test)]
mod tests;

pub use device_thread::Caller;
pub use lease::Lease;
