#include "core/job.h"

#include <utility>

#include "core/log/log.h"
#include "core/log/process_identity.h"
#include "core/log/records.generated.h"
#include "core/shared_state.h"

namespace memlane {

void noteJob() {
  static int noted = -1;
  Lock lock;
  const int worldSize = worldSizeFromEnvironment();
  if (worldSize > 0 && std::exchange(noted, worldSize) != worldSize) records::job(worldSize);
}

bool noteExit(int status) {
  if (!canEndLogAtOnce()) return false;
  noteJob();
  records::exit(status & 0xff);
  return true;
}

}  // namespace memlane
