#include "core/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace memlane {
namespace {

// The tables of a large framework pass 100 MB, so they are mapped and not copied.
class MappedLibrary {
 public:
  explicit MappedLibrary(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const auto size = static_cast<size_t>(std::max<off_t>(lseek(file, 0, SEEK_END), 0));
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (start != MAP_FAILED) bytes_ = {static_cast<const char*>(start), size};
    close(file);
  }
  ~MappedLibrary() {
    if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }
  MappedLibrary(const MappedLibrary&) = delete;
  MappedLibrary& operator=(const MappedLibrary&) = delete;

  // Empty unless it lies wholly in the file.
  std::string_view part(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset ? bytes_.substr(offset, size) : "";
  }

 private:
  std::string_view bytes_;
};

template <class Item>
Item itemAt(std::string_view items, size_t index) {
  Item item = {};
  if (index < items.size() / sizeof item) std::memcpy(&item, items.data() + index * sizeof item, sizeof item);
  return item;
}

Elf64_Shdr sectionOfType(std::string_view sections, uint32_t type) {
  for (size_t i = 0; i < sections.size() / sizeof(Elf64_Shdr); i++) {
    if (const auto section = itemAt<Elf64_Shdr>(sections, i); section.sh_type == type) return section;
  }
  return {};
}

// Marks each offset at which a name with `part` in it may start: linkers let one name be the tail of another.
std::vector<bool> startsOfNamesWith(std::string_view names, std::string_view part) {
  std::vector<bool> starts(names.size());
  for (size_t from = 0; const void* found = memmem(&names[from], names.size() - from, part.data(), part.size());) {
    const size_t at = static_cast<size_t>(static_cast<const char*>(found) - names.data());
    for (size_t start = at + 1; start-- > 0 && names[start] && !starts[start];) starts[start] = true;
    from = at + 1;
  }
  return starts;
}

}  // namespace

void forEachSymbol(const std::string& path, std::string_view part, const std::function<void(const Symbol&)>& callback) {
  const MappedLibrary file(path);
  const auto header = itemAt<Elf64_Ehdr>(file.part(0, sizeof(Elf64_Ehdr)), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
  const std::string_view sections = file.part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  Elf64_Shdr table = sectionOfType(sections, SHT_SYMTAB);
  if (!table.sh_size) table = sectionOfType(sections, SHT_DYNSYM);
  const auto strings = itemAt<Elf64_Shdr>(sections, table.sh_link);
  const std::string_view symbols = file.part(table.sh_offset, table.sh_size);
  const std::string_view names = file.part(strings.sh_offset, strings.sh_size);
  if (part.empty() || names.empty() || names.back()) return;
  const std::vector<bool> wanted = startsOfNamesWith(names, part);
  for (size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); i++) {
    const auto symbol = itemAt<Elf64_Sym>(symbols, i);
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size() || !wanted[symbol.st_name]) continue;
    callback({&names[symbol.st_name], symbol.st_value, symbol.st_size});
  }
}

}  // namespace memlane
