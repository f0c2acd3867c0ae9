// Turns a place in a CPython code object into a frame of the log.
#pragma once

#include <cstdint>
#include <string>

#include "core/recorder.h"
#include "frameworks/python/layout.h"

namespace memlane::python {

// A `str`, in UTF-8.
std::string textOf(const Layout& layout, const char* string);

// Tells a code object that has no version number from an earlier one at the same address.
uint64_t codeFingerprint(const Layout& layout, const char* code);

// A frame that is no part of the program, such as one of the agent's own hooks.
constexpr FrameId kHiddenFrame = UINT32_MAX;

FrameId internCodeFrame(const Layout& layout, const char* code, int line);

// The same in two steps, of which the first allocates nothing. It returns the bytes used, or 0 if they do not fit.
size_t copyCodeFrame(const Layout& layout, const char* code, int line, char* copy, size_t room);
// Takes one frame off the front of `copy`.
FrameId internCopiedFrame(std::string_view& copy);

}  // namespace memlane::python
