// Shares SIGSEGV and SIGTRAP with the program. It sets and reads handlers and masks as ever, but the kernel keeps the
// agent's handler, and neither signal is ever blocked.
#pragma once

#include <signal.h>

namespace memlane::host {

using SignalHandler = void (*)(int, siginfo_t*, void*);

// Once.
void takeSignals(SignalHandler handler);
// False if something has replaced the handler behind the C library's back.
bool stillHasSignals();
// For a forked child.
void returnSignals();

// Does with a signal what the kernel would have done without the agent.
void passToProgram(int number, siginfo_t* info, ucontext_t* context);
// Cleans up after a handler of the program's that this thread left by a jump.
void endProgramHandler();

}  // namespace memlane::host
