#pragma once

namespace memlane {

// The function that the code at `caller` would have reached without the agent, or null. `name` is a literal.
void* realNcclFunction(const char* name, const void* caller);

}  // namespace memlane
