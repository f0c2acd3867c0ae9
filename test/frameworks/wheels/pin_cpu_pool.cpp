// Has TensorFlow register each region of its CPU pool with the mock driver, as it would for a network card.
#include "scenario.h"

namespace tensorflow {
class ProcessState {
 public:
  static ProcessState* singleton();
  void AddCPUAllocVisitor(std::function<void(void*, int, size_t)> visitor);
};
}  // namespace tensorflow

extern "C" void pinCpuPool() {
  mock::initialise();
  tensorflow::ProcessState::singleton()->AddCPUAllocVisitor(
      [](void* region, int, size_t size) { CALL(cuMemHostRegister_v2, region, size, 0); });
}
