// What the agent found to hold large blocks, and its readings of the whole card. Only `explain` reads these, and a
// report carries its answer, so copies leave them out. A frame's class names a module.
export const V2_HOLDERS = `
ALTER TABLE _frame ADD COLUMN class_name TEXT;
CREATE TABLE _holder (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, device INTEGER NOT NULL, address TEXT NOT NULL, place TEXT NOT NULL,
  through_graph INTEGER NOT NULL, path TEXT, keeper TEXT, tensor_bytes INTEGER, stack INTEGER
);
CREATE TABLE _card (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, device INTEGER NOT NULL, occasion TEXT NOT NULL,
  used_bytes INTEGER NOT NULL, process_bytes INTEGER, other_processes INTEGER NOT NULL, libraries TEXT NOT NULL
);
`;
