// Follows PyTorch's allocator settings.
#pragma once

#include <string_view>

namespace memlane::torch {

// Writes the settings now in force, and from then on every change.
void startReportingSettings();

void changeSetting(std::string_view key, std::string_view value);

}  // namespace memlane::torch
