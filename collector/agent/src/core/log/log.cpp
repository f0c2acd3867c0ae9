#include "core/log/log.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/log/clock.h"
#include "core/log/mapped_file.h"
#include "core/log/process_identity.h"
#include "core/log/record.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr uint32_t kVersion = 1;
constexpr uint32_t kStartsPaused = 1;

struct Header {
  char magic[12];
  uint32_t version;
  // The length of the file's whole records. It is stored after them, for those who follow a live log.
  uint64_t committed;
  Ending ending;
  uint32_t flags;
  uint64_t originUnixNs;
  int32_t pid;
  int32_t rank;
};
static_assert(sizeof(Header) == 48);

struct Files {
  MappedFile log;
  MappedFile lookups;
};

std::atomic<bool> attached{false};
Header* header = nullptr;
pid_t owner = 0;
bool usedGpu = false;
uint64_t origin = 0;
uint64_t sizeLimit = 0;

// A process that called exec, or one in another container, may already have used the name.
std::string createUniquely(MappedFile& file, const std::string& folder, const Header& start) {
  std::string stem = logStem();
  for (int attempt = 0;; attempt++) {
    std::string name = stem + (attempt ? "-" + std::to_string(attempt) : "") + ".mlog";
    if (file.create(folder + "/" + name, {reinterpret_cast<const char*>(&start), sizeof start})) return name;
    if (errno != EEXIST) return "";
  }
}

}  // namespace

bool isAttached() { return attached.load(std::memory_order_acquire); }

uint64_t logTime(uint64_t monotonic) { return monotonic > origin ? monotonic - origin : 0; }

uint32_t threadId() {
  static thread_local uint32_t id = static_cast<uint32_t>(syscall(SYS_gettid));
  return id;
}

void warn(std::string_view text) {
  dprintf(STDERR_FILENO, "memlane: %.*s\n", static_cast<int>(text.size()), text.data());
}

bool openLog(const char* folder, uint64_t maxBytes, bool startsPaused) {
  Lock lock;
  Files& files = processState<Files>();
  owner = getpid();
  origin = monotonicNs();
  sizeLimit = maxBytes;
  Header start{"MEMLANE\0LOG", kVersion, sizeof(Header),       Ending::Open, startsPaused ? kStartsPaused : 0,
               unixNs(),       owner,    rankFromEnvironment()};
  std::string name = createUniquely(files.log, folder, start);
  if (!name.empty()) header = static_cast<Header*>(files.log.mapStart(sizeof start));
  if (!header) {
    warn(std::string("not recording: cannot write a log in ") + folder + ": " + strerror(errno));
    return false;
  }
  // CUDA is unusable in a child forked from now on, so the child has nothing to record.
  pthread_atfork(nullptr, nullptr, [] { attached = false; });
  attached = true;
  Record(Tag::Process).text(name).text(hostName()).text(commandLine()).write();
  if (isAttached()) files.lookups.create(std::string(folder) + "/" + name + ".lookups", workingFolder() + '\0');
  return isAttached();
}

void closeLog(Ending ending) {
  if (!isAttached()) return;
  Lock lock;
  if (!attached.exchange(false)) return;
  // Ray Train and torch.multiprocessing may name the rank after CUDA has started.
  if (ending == Ending::Exit) header->rank = rankFromEnvironment();
  __atomic_store(&header->ending, &ending, __ATOMIC_RELEASE);
  Files& files = processState<Files>();
  if (ending == Ending::Exit && !usedGpu) {
    files.log.remove();
    files.lookups.remove();
  }
  files.log.close(header->committed);
  files.lookups.close(files.lookups.size());
}

void markGpuUsed() { usedGpu = true; }

void markExit() {
  if (isAttached() && getpid() == owner) header->ending = Ending::Exit;
}

[[gnu::hot]] void appendRecord(const uint8_t* bytes, size_t count) {
  if (!isAttached()) return;
  MappedFile& log = processState<Files>().log;
  if (log.size() + count > sizeLimit) return closeLog(Ending::SizeLimit);
  if (!log.append(bytes, count)) {
    warn("recording stopped: the log cannot grow, probably because the disk is full");
    return closeLog(Ending::DiskFull);
  }
  __atomic_store_n(&header->committed, log.size(), __ATOMIC_RELEASE);
}

void requestLookup(Language language, std::string_view file, uint64_t position) {
  if (!isAttached()) return;
  std::string entry = (language == Language::Native ? "N" : "S") + std::to_string(position) + " ";
  entry.append(file).push_back('\0');
  processState<Files>().lookups.append(entry.data(), entry.size());
}

}  // namespace memlane
