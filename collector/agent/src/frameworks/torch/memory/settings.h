// Follows PyTorch's allocator settings.
#pragma once

namespace memlane::torch {

// Writes the settings now in force, and from then on every change.
void startReportingSettings();

void setMemoryFraction(int device, double fraction);

}  // namespace memlane::torch
