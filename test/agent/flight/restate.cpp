// Reads chunks' records from stdin, each run after its length as a u32, and writes what a flight recorder would keep.
#include <cstdio>

#include "core/log/flight/live_state.h"

int main() {
  memlane::flight::LiveState state;
  for (uint32_t length; fread(&length, sizeof length, 1, stdin) == 1;) {
    std::string records(length, '\0');
    if (fread(records.data(), 1, length, stdin) != length) return 1;
    state.absorb(records);
  }
  state.restate([](const memlane::flight::Portable& record) {
    const std::string bytes = record.encoded();
    fwrite(bytes.data(), 1, bytes.size(), stdout);
  });
}
