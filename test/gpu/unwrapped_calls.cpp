// Checks the interposer against CUPTI. Injected beside the agent, it lists at exit each relevant driver call that did
// not come through one of the agent's wrappers. beside_tools.py builds and runs it.
#include <cupti.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace {

const auto& kIrrelevant = *new std::set<std::string_view>{
#include "backends/cuda/subscriber/irrelevant_calls.h"
};

std::mutex counting;
auto& unwrapped = *new std::map<std::string, long>;
long wrapped = 0;

// The first module on the stack that is not this tool's, CUPTI's or the driver's.
std::string caller() {
  void* frames[48];
  const int depth = backtrace(frames, std::size(frames));
  for (int i = 0; i < depth; i++) {
    dl_find_object found;
    if (_dl_find_object(frames[i], &found) != 0) continue;
    const std::string path = found.dlfo_link_map->l_name;
    const std::string name = path.substr(path.rfind('/') + 1);
    if (name.find("libcuda.") && name.find("libcupti.") && name.find("unwrapped_calls.")) return name;
  }
  return "driver";
}

void count(std::string_view what) {
  const std::string from = caller();
  std::lock_guard guard(counting);
  ++(from == "libmemlane.so" ? wrapped : unwrapped[std::string(what) + " from " + from]);
}

void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return count(id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING ? "(context end)" : "(module unload)");
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const std::string_view symbol = call.functionName;
  if (call.callbackSite == CUPTI_API_ENTER && !kIrrelevant.count(symbol.substr(0, symbol.find('_')))) count(symbol);
}

[[gnu::destructor]] void report() {
  if (wrapped) fprintf(stderr, "wrapped: %ld\n", wrapped);
  for (auto& [call, times] : unwrapped) fprintf(stderr, "unwrapped: %s, %ld\n", call.c_str(), times);
}

}  // namespace

extern "C" int InitializeInjection() {
  CUpti_SubscriberHandle subscriber;
  if (cuptiSubscribe(&subscriber, onCallback, nullptr) != CUPTI_SUCCESS) return 0;
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  return 1;
}
