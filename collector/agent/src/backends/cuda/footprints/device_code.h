// What the Makefile compiles from device/, as fat binaries inside the agent.
#pragma once

extern "C" const char memlane_patch_image[];
extern "C" const char memlane_harvest_image[];
