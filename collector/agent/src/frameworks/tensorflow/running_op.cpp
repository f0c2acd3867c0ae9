#include "frameworks/tensorflow/running_op.h"

#include <pthread.h>

#include <atomic>

#include "core/exports.h"
#include "frameworks/python/waiting_calls.h"

namespace memlane::tensorflow {
namespace {

// The first field of tsl::profiler::MemoryDebugAnnotation, in TensorFlow's public headers.
struct Annotation {
  std::string_view opName;
};

std::atomic<const Annotation* (*)()> threadAnnotation{nullptr};

python::WaitingCalls executions;

// tf.data's threads and the like run ops whether or not a call is waiting.
bool runsOpsOfCalls() {
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return std::string_view(name) == "tf_Compute";
}

}  // namespace

void findOpNames(const Module& framework) {
  const char* path = framework.path.c_str();
  // Older releases hold the name as a C string, and have no such constructor.
  if (!findExport(path,
                  "_ZN3tsl8profiler27ScopedMemoryDebugAnnotationC2ESt17basic_string_viewIcSt11char_traitsIcEEl")) {
    return;
  }
  threadAnnotation = reinterpret_cast<const Annotation* (*)()>(
      findExport(path, "_ZN3tsl8profiler27ScopedMemoryDebugAnnotation27ThreadMemoryDebugAnnotationEv"));
}

StringId runningOp() {
  const auto annotation = threadAnnotation.load(std::memory_order_relaxed);
  const std::string_view name = annotation ? annotation()->opName : "";
  return name.empty() ? 0 : internString(name);
}

StackId runningOpStack() {
  const StringId op = runningOp();
  if (!op) return kNoStack;
  const StackId caller = runsOpsOfCalls() ? executions.soleStack() : kNoStack;
  return internStack(caller, internFrame(internString("tensorflow"), 0, op, Language::Operator));
}

// The C API's way to run an op or a function, through which all of eager Python goes.
extern "C" MEMLANE_EXPORT void TFE_Execute(void* op, void* results, void* count, void* status) {
  const auto original = MEMLANE_ORIGINAL(TFE_Execute, "libtensorflow_cc.so.2");
  const uint64_t call = executions.begin();
  original(op, results, count, status);
  executions.end(call);
}

}  // namespace memlane::tensorflow
