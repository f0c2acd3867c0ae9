#include "frameworks/torch/virtual_methods.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"

namespace memlane::torch {
namespace {

using abi::kTablePrefix;

// More than any allocator has. What is copied from beyond a table's end is the library's other relocated data.
constexpr size_t kMaxSlots = 128;
constexpr size_t kMaxSectionBytes = 64 << 20;

template <typename Item>
std::vector<Item> readItems(std::FILE* file, uint64_t offset, uint64_t bytes) {
  std::vector<Item> items(bytes <= kMaxSectionBytes ? bytes / sizeof(Item) : 0);
  const bool read = std::fseek(file, static_cast<long>(offset), SEEK_SET) == 0 &&
                    std::fread(items.data(), sizeof(Item), items.size(), file) == items.size();
  return read ? items : std::vector<Item>();
}

template <typename Callback>
void forEachSymbol(std::FILE* file, Callback callback) {
  const auto header = readItems<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return;
  const auto sections = readItems<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
    auto names = readItems<char>(file, sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
    names.push_back('\0');
    for (const Elf64_Sym& symbol : readItems<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      if (symbol.st_name < names.size()) callback(std::string_view(&names[symbol.st_name]), symbol.st_value);
    }
  }
}

}  // namespace

std::string_view typeNameOf(const void* object) {
  const char* typeInfo = fieldAt(fieldAt(object, 0), -static_cast<int>(sizeof(void*)));
  return typeInfo ? fieldAt(typeInfo, sizeof(void*)) : "";
}

VirtualMethods::VirtualMethods(void* object)
    : object_(object), slots_(new void*[kTablePrefix + kMaxSlots] + kTablePrefix) {
  std::copy_n(fieldAt<void**>(object, 0) - kTablePrefix, kTablePrefix + kMaxSlots, slots_ - kTablePrefix);
}

void VirtualMethods::readNames() {
  Dl_info library;
  std::FILE* file = dladdr(slots_[0], &library) ? std::fopen(library.dli_fname, "rbe") : nullptr;
  if (!file) return;
  std::string_view type = typeNameOf(object_);
  type.remove_suffix(type.empty() ? 0 : 1);
  const std::string prefix = "_Z" + std::string(type);
  names_.resize(kMaxSlots);
  forEachSymbol(file, [&](std::string_view name, uint64_t offset) {
    if (name.substr(0, prefix.size()) != prefix) return;
    const size_t slot = std::find(slots_, slots_ + kMaxSlots, static_cast<char*>(library.dli_fbase) + offset) - slots_;
    if (slot < kMaxSlots) names_[slot] = name.substr(prefix.size());
  });
  std::fclose(file);
}

int VirtualMethods::find(std::string_view method) const {
  const auto named = std::find_if(names_.begin(), names_.end(),
                                  [&](const std::string& name) { return name.compare(0, method.size(), method) == 0; });
  return named == names_.end() ? -1 : static_cast<int>(named - names_.begin());
}

void VirtualMethods::install(int slot, void* method) {
  __atomic_store_n(&slots_[slot], method, __ATOMIC_RELEASE);
  __atomic_store_n(static_cast<void***>(object_), slots_, __ATOMIC_RELEASE);
}

}  // namespace memlane::torch
