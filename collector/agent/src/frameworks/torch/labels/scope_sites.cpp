#include "frameworks/torch/labels/scope_sites.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "core/flat_map.h"
#include "core/shared_state.h"

namespace memlane::torch {
namespace {

// The dispatcher is inlined into at::_ops::NAME::call, where NAME is an operator's with that of its overload.
constexpr std::string_view kOperatorPrefix = "_ZN2at4_ops";
constexpr std::string_view kEnginePrefix = "_ZN5torch8autograd6Engine11thread_main";

constexpr std::string_view kLaunchNothing =
    " as_strided view _unsafe_view _reshape_alias t transpose_int permute select_int slice_Tensor narrow expand"
    " expand_as squeeze squeeze_dim unsqueeze unflatten_int view_as alias detach split_Tensor split_with_sizes chunk"
    " unbind_int empty_memory_format empty_like empty_strided new_empty new_empty_strided result_type_Scalar"
    " result_type_Tensor lift_fresh detach_ is_pinned _has_compatible_shallow_copy_type ";
constexpr std::string_view kWrappers =
    " to_dtype to_dtype_layout to_device to_other _to_copy contiguous clone reshape flatten_using_ints resolve_conj"
    " resolve_neg item linear matmul zeros zeros_like ones ones_like select_backward slice_backward type_as dropout"
    " layer_norm scaled_dot_product_attention softmax_int log_softmax_int cross_entropy_loss nll_loss_nd ";

struct Purposes : FlatMap<ScopePurpose> {};

ScopePurpose inspect(const void* site) {
  Dl_info found;
  const std::string_view symbol = dladdr(site, &found) && found.dli_sname ? found.dli_sname : "";
  if (symbol.rfind(kEnginePrefix, 0) == 0) return ScopePurpose::Nothing;
  if (symbol.rfind(kOperatorPrefix, 0) != 0) return ScopePurpose::Work;
  char* name;
  const size_t length = std::strtoul(symbol.data() + kOperatorPrefix.size(), &name, 10);
  const std::string word = ' ' + std::string(name, length) + ' ';
  if (kLaunchNothing.find(word) != word.npos) return ScopePurpose::Nothing;
  return kWrappers.find(word) != word.npos ? ScopePurpose::Wrapper : ScopePurpose::Work;
}

// dladdr reads a library's whole symbol table, and DataParallel starts new threads at every step.
[[gnu::cold, gnu::noinline]] ScopePurpose inspectOnce(const void* site, uintptr_t key) {
  Purposes& shared = processState<Purposes>();
  if (Lock lock; const ScopePurpose* known = shared.find(key)) return *known;
  const ScopePurpose purpose = inspect(site);
  Lock lock;
  return shared.put(key, purpose);
}

}  // namespace

[[gnu::hot]] ScopePurpose purposeOfScopeAt(const void* site) {
  Purposes& purposes = threadState<Purposes>();
  const auto key = reinterpret_cast<uintptr_t>(site);
  const ScopePurpose* known = purposes.find(key);
  return known ? *known : purposes.put(key, inspectOnce(site, key));
}

}  // namespace memlane::torch
