//! A correct program: threads that upload, compute, drop, clean up and download, each on its own stream.
//! It prints CubeCL's own counts for the moment at which the most is in use.
use cubecl::prelude::*;
use twin::*;

fn work(client: &Client, seed: u32) {
    for step in 0..20 {
        let values = vec![seed + step; 256 * (1 + (step as usize * 37) % 500)];
        let mut current = client.create_from_slice(u32::as_bytes(&values));
        for _ in 0..8 {
            let next = client.empty(current.size() as usize);
            copy::launch(client, cubes(&next), units(), array(&next), array(&current));
            current = next;
        }
        if step % 7 == 0 {
            client.memory_cleanup();
        }
        assert!(holds(client, current, seed + step));
    }
}

fn main() {
    let client = client();
    std::thread::scope(|scope| {
        for seed in [100, 200, 300] {
            let client = &client;
            scope.spawn(move || work(client, seed));
        }
    });
    let held: Vec<_> = (1..=12).map(|count| client.empty(count * 1_000_003)).collect();
    let usage = client.memory_usage().unwrap();
    println!("in use: {} padding: {}", usage.bytes_in_use, usage.bytes_padding);
    drop(held);
    block_on(client.sync()).unwrap();
}
