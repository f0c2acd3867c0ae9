// Puts the agent's observers on the scopes that it needs. A registered callback would be simpler, but it sends every
// operator down the dispatcher's slow path, and PyTorch copies it twice for each autograd node.
#pragma once

namespace memlane::torch {

// Whether the dispatcher has come by. It never does in a build that binds its own symbols, as with -Bsymbolic.
bool joinsScopes();
// At the first launch of each of PyTorch's own kernels.
void noteIfOperatorsAreUnseen();

}  // namespace memlane::torch
