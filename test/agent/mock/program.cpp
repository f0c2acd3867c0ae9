#include <sys/mman.h>

#include "scenario.h"

int main(int, char** argv) {
  // The agent reads small uploads, so pinned memory has to exist.
  mmap(pointer(PINNED), 16 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (std::string(argv[1]).rfind("beforeCuda", 0) != 0) mock::initialise();
  scenarios.at(argv[1])();
}
