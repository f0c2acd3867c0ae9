// Who this process is, among the many that may write to one folder.
#pragma once

#include <string>

namespace memlane {

std::string hostName();
// The same for every process and container on one boot of a machine.
std::string machineId();
// With its secrets masked.
std::string commandLine();
std::string workingFolder();
// -1 outside a launcher.
int rankFromEnvironment();
// By the launcher that gave the rank; -1 if that does not say.
int worldSizeFromEnvironment();
// HOST-PID-RUN, where RUN is the token by which memlane-run knows its own logs.
std::string logStem();

}  // namespace memlane
