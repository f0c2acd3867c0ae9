//! A clean-up returns a page to the driver while another stream has yet to read a slice of it.
use cubecl::prelude::*;
use twin::*;

fn case(client: &Client, good: bool) -> bool {
    let input = OWNER.executes(|| {
        let input = client.empty(BYTES);
        fill::launch(client, cubes(&input), units(), array(&input), 1);
        input
    });
    let output = SIDE.executes(|| {
        let output = client.empty(BYTES);
        stall::launch(client, CubeCount::new_single(), CubeDim::new_single(), array(&output), STALL);
        copy::launch(client, cubes(&output), units(), array(&output), array(&input)); // EARLIER
        if good {
            block_on(client.sync()).unwrap();
        }
        output
    });
    drop(input);
    OWNER.executes(|| {
        client.memory_cleanup(); // LATER
        client.flush().unwrap();
        let next = client.empty(BYTES);
        fill::launch(client, cubes(&next), units(), array(&next), 7);
        block_on(client.sync()).unwrap();
    });
    SIDE.executes(|| holds(client, output, 1))
}

fn main() {
    run_twin(case);
}
