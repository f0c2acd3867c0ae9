#include "backends/cuda/subscriber/interposer/linking.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "core/stacks/modules.h"

namespace memlane::interposer {
namespace {

class LoadedModule {
 public:
  explicit LoadedModule(const dl_phdr_info& info) : base_(info.dlpi_addr) {
    for (int i = 0; i < info.dlpi_phnum; i++) {
      const Elf64_Phdr& part = info.dlpi_phdr[i];
      if (part.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<Elf64_Dyn*>(base_ + part.p_vaddr);
      if (part.p_type == PT_LOAD && (part.p_flags & PF_W)) data_.push_back(part);
      if (part.p_type == PT_GNU_RELRO) sealed_ = part;
    }
  }

  uintptr_t base() const { return base_; }

  bool is(const link_map& library) const { return library.l_ld == dynamic_; }

  Elf64_Dyn* entry(int64_t tag) const {
    for (Elf64_Dyn* next = dynamic_; next && next->d_tag != DT_NULL; next++) {
      if (next->d_tag == tag) return next;
    }
    return nullptr;
  }

  // glibc makes these addresses absolute wherever it can write them.
  bool hasAbsoluteTables() const { return entry(DT_SYMTAB) && isData(reinterpret_cast<uintptr_t>(dynamic_)); }

  template <class Element>
  const Element* table(int64_t tag) const {
    const Elf64_Dyn* found = entry(tag);
    return found ? reinterpret_cast<const Element*>(found->d_un.d_ptr + (hasAbsoluteTables() ? 0 : base_)) : nullptr;
  }

  // Only the hash tables tell. In GNU's, the last symbol ends the chain of the last bucket.
  size_t symbolCount() const {
    if (const auto* hash = table<uint32_t>(DT_HASH)) return hash[1];
    const auto* hash = table<uint32_t>(DT_GNU_HASH);
    const uint32_t bucketCount = hash[0], firstHashed = hash[1], filterWords = hash[2];
    const uint32_t *buckets = hash + 4 + 2 * filterWords, *chains = buckets + bucketCount;
    uint32_t last = *std::max_element(buckets, chains);
    if (last < firstHashed) return firstHashed;
    while (!(chains[last - firstHashed] & 1)) last++;
    return last + 1;
  }

  // With each word that holds, or will hold, the address of another module's symbol.
  template <class Callback>
  void forEachImport(Callback callback) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    for (auto [tag, sizeTag] : {std::pair{DT_RELA, DT_RELASZ}, std::pair{DT_JMPREL, DT_PLTRELSZ}}) {
      const auto* relocations = table<Elf64_Rela>(tag);
      const size_t count = relocations ? entry(sizeTag)->d_un.d_val / sizeof *relocations : 0;
      // Most of a large library's relocations name no symbol. They come first.
      const Elf64_Dyn* nameless = tag == DT_RELA ? entry(DT_RELACOUNT) : nullptr;
      for (size_t i = nameless ? nameless->d_un.d_val : 0; i < count; i++) {
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol.st_shndx != SHN_UNDEF || !symbol.st_name || relocations[i].r_offset % sizeof(void*)) continue;
        callback(reinterpret_cast<void**>(base_ + relocations[i].r_offset));
      }
    }
  }

  bool store(void** word, void* value) const {
    const auto address = reinterpret_cast<uintptr_t>(word);
    if (!isData(address)) return false;
    // The loader has made whole pages of this part read-only.
    const uintptr_t pageMask = -static_cast<uintptr_t>(getpagesize()), page = address & pageMask;
    const uintptr_t start = base_ + sealed_.p_vaddr;
    const bool isSealed = page >= (start & pageMask) && page < ((start + sealed_.p_memsz) & pageMask);
    if (isSealed && mprotect(reinterpret_cast<void*>(page), 1, PROT_READ | PROT_WRITE) != 0) return false;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    if (isSealed) mprotect(reinterpret_cast<void*>(page), 1, PROT_READ);
    return true;
  }

 private:
  bool isData(uintptr_t address) const {
    const auto holds = [&](const Elf64_Phdr& part) { return address - (base_ + part.p_vaddr) < part.p_memsz; };
    return std::any_of(data_.begin(), data_.end(), holds);
  }

  uintptr_t base_;
  Elf64_Dyn* dynamic_ = nullptr;
  std::vector<Elf64_Phdr> data_;
  Elf64_Phdr sealed_{};
};

template <class Callback>
void forEachImportOutside(const link_map& library, Callback callback) {
  forEachModule([&](const dl_phdr_info& info) {
    const LoadedModule module(info);
    if (!module.is(library)) module.forEachImport([&](void** word) { callback(module, word); });
    return false;
  });
}

}  // namespace

// The loader reads a library's symbols through one pointer, so a changed copy takes effect at a stroke.
Replacements replaceExports(const link_map& library, const std::function<void*(std::string_view, void*)>& replace) {
  Replacements replacements;
  forEachModule([&](const dl_phdr_info& info) {
    const LoadedModule module(info);
    if (!module.is(library)) return false;
    if (!module.hasAbsoluteTables()) return true;
    const auto* symbols = module.table<Elf64_Sym>(DT_SYMTAB);
    // Never freed, since the loader goes on reading it.
    auto& copy = *new std::vector<Elf64_Sym>(symbols, symbols + module.symbolCount());
    for (Elf64_Sym& symbol : copy) {
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      auto* function = reinterpret_cast<void*>(module.base() + symbol.st_value);
      void* replacement = replace(module.table<char>(DT_STRTAB) + symbol.st_name, function);
      if (!replacement) continue;
      replacements[function] = replacement;
      symbol.st_value = reinterpret_cast<uintptr_t>(replacement) - module.base();
    }
    if (!module.store(reinterpret_cast<void**>(&module.entry(DT_SYMTAB)->d_un.d_ptr), copy.data())) replacements = {};
    return true;
  });
  return replacements;
}

bool replaceImports(const link_map& library, const Replacements& replacements) {
  bool all = true;
  forEachImportOutside(library, [&](const LoadedModule& module, void** word) {
    const auto found = replacements.find(*word);
    if (found != replacements.end()) all &= module.store(word, found->second);
  });
  return all;
}

bool isImported(const link_map& library, void* function) {
  bool imported = false;
  forEachImportOutside(library, [&](const LoadedModule&, void** word) { imported |= *word == function; });
  return function && imported;
}

}  // namespace memlane::interposer
