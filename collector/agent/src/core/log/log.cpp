#include "core/log/log.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "core/host/pages.h"
#include "core/log/checksum.h"
#include "core/log/clock.h"
#include "core/log/flight/flight_recorder.h"
#include "core/log/mapped_file.h"
#include "core/log/process_identity.h"
#include "core/log/sequence.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr uint32_t kVersion = 2;

// One word, so that no reader finds one without the other.
struct alignas(8) End {
  Ending ending;
  uint32_t headerChecksum;
};

struct Header {
  char magic[12];
  uint32_t version;
  // The length of the file's whole records. It is stored after them, for those who follow a live log.
  uint64_t committed;
  End end;
  uint64_t originUnixNs;
  int32_t pid;
  int32_t rank;
};
static_assert(sizeof(Header) == 48);

struct Files {
  MappedFile log;
  Chunks chunks;
  MappedFile lookups;
  std::string folder;
  std::string name;
  std::unique_ptr<flight::FlightRecorder> flight;
  std::optional<std::string> restartKeepsIn;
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

[[gnu::cold]] void stopAtFullDisk() {
  warn("recording stopped: the log cannot grow, probably because the disk is full");
  closeLog(Ending::DiskFull);
}

void writeEnding(Ending ending) {
  Header ended = *header;
  ended.end = {ending, 0};
  End end{ending, checksum(&ended, sizeof ended)};
  __atomic_store(&header->end, &end, __ATOMIC_RELEASE);
}

void keepLogIn(const std::string& folder) {
  Files& files = processState<Files>();
  mkdir(folder.c_str(), 0777);
  if (!files.log.moveTo(folder + "/" + files.name))
    return warn("cannot save a log in " + folder + ": " + strerror(errno));
  writeEnding(files.restartKeepsIn ? Ending::Exit : Ending::Saved);
}

bool succeedLog(flight::Successor& next, const std::string& keepIn) {
  Files& files = processState<Files>();
  auto* nextHeader = static_cast<Header*>(next.file.mapStart(sizeof(Header)));
  if (!nextHeader) return false;
  *nextHeader = *header;
  nextHeader->committed = next.file.size();
  if (!keepIn.empty()) keepLogIn(keepIn);
  files.log.close(header->committed);
  if (!next.file.moveTo(files.folder + "/" + files.name)) return false;
  munmap(std::exchange(header, nextHeader), sizeof(Header));
  files.log = next.file;
  files.chunks = next.chunks;
  return true;
}

bool tellFlightRecorder(const Chunks::Sealed& chunk, Chunks::Start next) try {
  Files& files = processState<Files>();
  if (!files.restartKeepsIn) return files.flight->advance(chunk, next);
  const bool restarted = files.flight->restart(chunk, next, *files.restartKeepsIn);
  files.restartKeepsIn.reset();
  return restarted;
} catch (const std::bad_alloc&) {
  closeLog(Ending::Fault);
  return true;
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

std::string openLog(const char* folder, uint64_t maxBytes) {
  Lock lock;
  Files& files = processState<Files>();
  owner = getpid();
  origin = monotonicNs();
  sizeLimit = maxBytes;
  files.folder = folder;
  Header start{"MEMLANE\0LOG", kVersion, sizeof(Header), {Ending::Open, 0}, unixNs(), owner, rankFromEnvironment()};
  std::string name = createUniquely(files.log, folder, start);
  files.name = name;
  if (!name.empty()) header = static_cast<Header*>(files.log.mapStart(sizeof start));
  if (!header) {
    warn(std::string("not recording: cannot write a log in ") + folder + ": " + strerror(errno));
    return name;
  }
  // The driver is unusable in a child forked from now on, so the child has nothing to record.
  pthread_atfork(nullptr, nullptr, [] { attached = false; });
  attached = true;
  beginChunk({0, 0});
  if (isAttached()) files.lookups.create(files.folder + "/" + name + ".lookups", workingFolder() + '\0');
  return name;
}

void keepLast(uint64_t bytes) {
  Files& files = processState<Files>();
  const std::string path = files.folder + "/" + files.name;
  files.flight = std::make_unique<flight::FlightRecorder>(path, sizeof(Header), bytes, succeedLog);
}

bool requestRestart(const std::string& keepIn) {
  Files& files = processState<Files>();
  if (isAttached() && files.flight) files.restartKeepsIn = keepIn;
  return files.restartKeepsIn.has_value();
}

void closeLog(Ending ending) {
  if (!isAttached()) return;
  Lock lock;
  if (!attached.exchange(false)) return;
  host::stopWatching();
  // Ray Train and torch.multiprocessing may name the rank after the log has opened.
  if (ending == Ending::Exit) header->rank = rankFromEnvironment();
  Files& files = processState<Files>();
  files.chunks.seal(files.log, header->committed);
  writeEnding(ending);
  if (files.flight) files.flight->discardSuccessor();
  if (ending == Ending::Exit && !usedGpu) {
    files.log.remove();
    files.lookups.remove();
  }
  files.log.close(header->committed);
  files.lookups.close(files.lookups.size());
}

void markGpuUsed() {
  // A process that is killed cannot name its rank at the end.
  if (isAttached()) header->rank = rankFromEnvironment();
  if (!std::exchange(usedGpu, true)) joinSequence(processState<Files>().folder);
}

bool canEndLogAtOnce() { return isAttached() && getpid() == owner && Lock::isObtainable(); }

[[gnu::hot]] bool appendRecord(const uint8_t* bytes, size_t count) {
  if (!isAttached()) return false;
  Files& files = processState<Files>();
  if (files.log.size() + count > sizeLimit) return closeLog(Ending::SizeLimit), false;
  if (!files.log.append(bytes, count)) return stopAtFullDisk(), false;
  __atomic_store_n(&header->committed, files.log.size(), __ATOMIC_RELEASE);
  return files.chunks.isFull(files.log);
}

[[gnu::cold, gnu::noinline]] void beginChunk(Chunks::Start start) {
  Files& files = processState<Files>();
  const Chunks::Sealed sealed = files.chunks.seal(files.log, header->committed);
  if (files.flight && !tellFlightRecorder(sealed, start)) return stopAtFullDisk();
  if (isAttached() && !files.chunks.begin(files.log, start)) stopAtFullDisk();
}

void requestLookup(Language language, std::string_view file, uint64_t position) {
  if (!isAttached()) return;
  std::string entry = (language == Language::Native ? "N" : "S") + std::to_string(position) + " ";
  entry.append(file).push_back('\0');
  processState<Files>().lookups.append(entry.data(), entry.size());
}

}  // namespace memlane
