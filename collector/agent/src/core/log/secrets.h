// Masks the secrets in a command line. analysis/secrets.ts does the same, and one test holds both to it.
#pragma once

#include <string>
#include <string_view>

namespace memlane {

// Takes arguments parted by NUL, and gives one line that is safe to store.
std::string maskSecrets(std::string_view arguments);

}  // namespace memlane
