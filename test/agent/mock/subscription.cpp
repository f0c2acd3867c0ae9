#include <cstdio>

#include "scenario.h"

SCENARIO(printsEnabledCallbacks) {
  for (size_t id = 0; id < mock::state().enabled.size(); id++) {
    if (mock::state().enabled[id]) printf("%zu\n", id);
  }
}
