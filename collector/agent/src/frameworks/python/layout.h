// Where each CPython release keeps what a stack walk and a search of its objects need, in 64-bit builds that have a
// GIL.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memlane::python {

constexpr int kAbsent = -1;

struct Layout {
  int minorVersion;
  // In the thread state. Where `cframeFrame` is present, it leads to a _PyCFrame that holds the frame.
  int threadFrame, cframeFrame;
  // In a frame. `frameInstruction` is an index in 3.10 and a pointer into the bytecode later.
  int frameCaller, frameCode, frameInstruction, frameOwner;
  // In a code object. From 3.11 the bytecode follows the fixed part.
  int codeSize, codeFirstTraceable, codeVersion, codeFile, codeName, codeFirstLine, codeLineTable;
  // Where the characters of a compact string begin.
  int asciiCharacters, wideCharacters;
  // In a frame, and the tuples of a code object that name its variables.
  int frameGlobals, frameVariables, codeVariableNames[3];
  // From 3.11 a frame object points to its frame, and a generator contains one.
  int objectFrame, generatorFrame;
  // In a code object, from 3.11.
  int codeQualifiedName;
};

inline constexpr Layout kLayouts[] = {
    {10,  24, kAbsent, 24, 32, 96, kAbsent, 176,          kAbsent, kAbsent, 104,
     112, 40, 120,     48, 72, 48, 352,     {72, 88, 80}, kAbsent, kAbsent, kAbsent},
    {11, 56, 8, 48, 32, 56, 69, 184, 168, kAbsent, 112, 120, 72, 136, 48, 72, 8, 72, {96, kAbsent}, 24, 80, 128},
    {12, 56, 0, 8, 0, 56, 70, 192, 176, 92, 112, 120, 68, 136, 40, 56, 24, 72, {96, kAbsent}, 24, 72, 128},
    {13, 72, kAbsent, 8, 0, 56, 70, 200, 184, 92, 112, 120, 68, 136, 40, 56, 24, 72, {96, kAbsent}, 24, 72, 128},
    {14, 72, kAbsent, 8, 0, 56, 74, 208, 192, 92, 112, 120, 68, 136, 40, 56, 24, 80, {96, kAbsent}, 24, 72, 128},
};

// The same in all of them.
constexpr int kObjectCount = 0;
constexpr int kObjectType = 8;
constexpr int kObjectLength = 16;
constexpr int kTypeName = 24, kTypeBasicSize = 32, kTypeDeallocate = 48, kTypeFlags = 168, kTypeTraverse = 184,
              kTypeMembers = 240, kTypeBase = 256;
constexpr int kBytesContents = 32;
constexpr int kStringState = 32;
constexpr int kCodeUnitBytes = 2;
// Frames with this owner or a later one are the interpreter's own shims.
constexpr char kFirstShimOwner = 3;
// From 3.14, the low bits of a frame's references.
constexpr uintptr_t kReferenceTags = 7;

// PyMemberDef
struct Member {
  static constexpr int kObject = 6, kObjectOrUnset = 16;
  const char* name;
  int type;
  ptrdiff_t offset;
  int flags;
  const char* doc;
};

}  // namespace memlane::python
