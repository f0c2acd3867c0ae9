//! The pool hands out a slice again while another stream has yet to read it.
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
        client.flush().unwrap(); // The device's thread now holds no binding of the input.
        let next = client.empty(BYTES);
        fill::launch(client, cubes(&next), units(), array(&next), 7); // LATER
        block_on(client.sync()).unwrap();
    });
    SIDE.executes(|| holds(client, output, 1))
}

fn main() {
    run_twin(case);
}
