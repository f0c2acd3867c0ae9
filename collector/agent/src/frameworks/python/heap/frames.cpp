#include "frameworks/python/heap/frames.h"

#include <algorithm>

#include "frameworks/python/stack.h"

namespace memlane::python {
namespace {

Object referenceAt(const char* frame, ptrdiff_t offset) {
  return reinterpret_cast<Object>(fieldAt<uintptr_t>(frame, offset) & ~kReferenceTags);
}

// In the order of a frame's slots. The captured ones come last.
std::vector<Object> variableNames(Object code) {
  std::vector<Object> names;
  for (const int offset : currentLayout()->codeVariableNames) {
    if (offset == kAbsent) break;
    const Object tuple = fieldAt(code, offset);
    for (ptrdiff_t i = 0; i < lengthOf(tuple); ++i) names.push_back(api().PyTuple_GetItem(tuple, i));
  }
  return names;
}

// Null for one of the interpreter's own shims.
Object codeOf(const char* frame) {
  const Layout& layout = *currentLayout();
  if (layout.frameOwner != kAbsent && frame[layout.frameOwner] >= kFirstShimOwner) return nullptr;
  const Object code = referenceAt(frame, layout.frameCode);
  return code && typeOf(code) == api().PyCode_Type ? code : nullptr;
}

std::vector<Variable> variablesOf(const char* frame, Object code) {
  std::vector<Variable> variables;
  ptrdiff_t slot = currentLayout()->frameVariables;
  for (const Object name : variableNames(code)) {
    if (const Object value = referenceAt(frame, slot)) variables.push_back({name, value});
    slot += sizeof(Object);
  }
  return variables;
}

}  // namespace

std::vector<RunningFrame> runningFrames() {
  const Layout& layout = *currentLayout();
  std::vector<RunningFrame> frames;
  const char* thread = api().PyInterpreterState_ThreadHead(api().PyInterpreterState_Main());
  for (; thread; thread = api().PyThreadState_Next(thread)) {
    for (const char* frame = innermostFrameOf(layout, thread); frame; frame = fieldAt(frame, layout.frameCaller)) {
      const Object code = codeOf(frame);
      if (code) frames.push_back({code, fieldAt(frame, layout.frameGlobals), variablesOf(frame, code)});
    }
  }
  std::reverse(frames.begin(), frames.end());
  return frames;
}

bool isGenerator(Object object) {
  const Object type = typeOf(object);
  return type == api().PyGen_Type || type == api().PyCoro_Type || type == api().PyAsyncGen_Type;
}

Local variableHolding(Object holder, Object value) {
  const Layout& layout = *currentLayout();
  const char* frame = nullptr;
  if (typeOf(holder) == api().PyFrame_Type) {
    frame = layout.objectFrame == kAbsent ? holder : fieldAt(holder, layout.objectFrame);
  } else if (isGenerator(holder) && layout.generatorFrame != kAbsent) {
    // A finished generator has no frame, but may still refer to an exception.
    if (!hasFlag(value, kIsException)) frame = holder + layout.generatorFrame;
  }
  const Object code = frame ? codeOf(frame) : nullptr;
  if (!code) return {};
  for (const Variable& variable : variablesOf(frame, code)) {
    if (variable.value == value) return {variable.name, code};
  }
  return {};
}

Object capturedName(Object function, Object cell) {
  const Object cells = api().PyFunction_GetClosure(function);
  const std::vector<Object> names = variableNames(api().PyFunction_GetCode(function));
  for (ptrdiff_t i = 0; cells && i < lengthOf(cells); ++i) {
    if (api().PyTuple_GetItem(cells, i) == cell) return names[names.size() - lengthOf(cells) + i];
  }
  return nullptr;
}

}  // namespace memlane::python
