//! Shared by the CubeCL programs. A twin runs as `bad` or `good`, and prints what the hardware did.

use cubecl::prelude::*;
use cubecl::server::Handle;
pub use cubecl_common::future::block_on;
pub use cubecl_common::stream_id::StreamId;
use cubecl_cuda::{CudaDevice, CudaRuntime};

pub type Client = ComputeClient<CudaRuntime>;

pub const N: usize = 1 << 22;
pub const BYTES: usize = N * size_of::<u32>();
pub const STALL: u32 = 30_000_000;
pub const OWNER: StreamId = StreamId { value: 1 };
pub const SIDE: StreamId = StreamId { value: 2 };

#[cube(launch)]
pub fn stall(out: &mut Array<u32>, rounds: u32) {
    let mut value = rounds;
    for round in 0..rounds {
        value = (value ^ (value >> 3)) * 5 + round;
    }
    out[0] = value;
}

#[cube(launch)]
pub fn fill(out: &mut Array<u32>, value: u32) {
    out[ABSOLUTE_POS] = value;
}

#[cube(launch)]
pub fn copy(out: &mut Array<u32>, input: &Array<u32>) {
    out[ABSOLUTE_POS] = input[ABSOLUTE_POS];
}

pub fn client() -> Client {
    CudaRuntime::client(&CudaDevice::default())
}

pub fn cubes(handle: &Handle) -> CubeCount {
    CubeCount::new_1d((handle.size() / 1024) as u32)
}

pub fn units() -> CubeDim {
    CubeDim::new_1d(256)
}

pub fn array(handle: &Handle) -> ArrayArg<CudaRuntime> {
    // SAFETY: the length is the handle's own.
    unsafe { ArrayArg::from_raw_parts(handle.clone(), handle.size() as usize / size_of::<u32>()) }
}

pub fn holds(client: &Client, handle: Handle, expected: u32) -> bool {
    let bytes = client.read_one_unchecked(handle);
    u32::from_bytes(&bytes).first() == Some(&expected)
}

pub fn run_twin(case: fn(&Client, bool) -> bool) {
    let client = client();
    case(&client, true); // Loading a kernel synchronizes, so load them all first.
    let intact = case(&client, std::env::args().nth(1).as_deref() == Some("good"));
    println!("observed: {}", if intact { "intact" } else { "corrupted" });
}
