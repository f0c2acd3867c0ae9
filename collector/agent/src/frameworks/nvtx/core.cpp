// NVTX's ranges. Each library that uses NVTX has its own table of functions, and asks for it to be filled.
#include <set>

#include "core/ranges.h"
#include "core/recorder.h"
#include "frameworks/nvtx/messages.h"

namespace memlane {
namespace {

std::string narrow(const char* text) { return text ? text : ""; }

std::string narrow(const wchar_t* text) {
  std::string narrowed;
  for (; text && *text; text++) narrowed += *text < 0x80 ? static_cast<char>(*text) : '?';
  return narrowed;
}

std::string narrow(const nvtxEventAttributes_t* attributes) {
  return attributes ? messageText(attributes->messageType, attributes->message) : "";
}

// Per thread, since this may run before the agent can make its lock safe across fork. Never freed.
template <class Handle, class Text>
Handle keep(Text text) {
  static thread_local auto* const kept = new std::set<std::string>();
  return reinterpret_cast<Handle>(const_cast<char*>(kept->insert(narrow(text)).first->c_str()));
}

template <class Text>
int push(Text text) {
  return pushDomainRange(nullptr, narrow(text));
}

template <class Text>
nvtxRangeId_t start(Text text) {
  return startRange(narrow(text));
}

template <class Text>
nvtxStringHandle_t registerString(nvtxDomainHandle_t, Text text) {
  return keep<nvtxStringHandle_t>(text);
}

int pop() { return popDomainRange(nullptr); }
int pushIn(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  return pushDomainRange(domain, narrow(event));
}
int popIn(nvtxDomainHandle_t domain) { return popDomainRange(domain); }
nvtxRangeId_t startIn(nvtxDomainHandle_t, const nvtxEventAttributes_t* event) { return start(event); }
void endIn(nvtxDomainHandle_t, nvtxRangeId_t id) { endRange(id); }

class Slots {
 public:
  Slots(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (!callbacks.GetModuleFunctionTable(module, &table_, &size_)) size_ = 0;
  }

  template <class Result, class... Arguments>
  void set(unsigned id, Result (*function)(Arguments...)) {
    if (id < size_ && table_[id]) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

std::string messageText(int32_t type, const nvtxMessageValue_t& message) {
  if (type == NVTX_MESSAGE_TYPE_UNICODE) return narrow(message.unicode);
  if (type == NVTX_MESSAGE_TYPE_REGISTERED) return narrow(reinterpret_cast<const char*>(message.registered));
  return type == NVTX_MESSAGE_TYPE_ASCII ? narrow(message.ascii) : "";
}

extern "C" MEMLANE_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t exportTable) {
  auto callbacks = static_cast<const NvtxExportTableCallbacks*>(exportTable(NVTX_ETID_CALLBACKS));
  if (!callbacks) return 0;
  Slots core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push<const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, push<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, push<const nvtxEventAttributes_t*>);
  core.set(NVTX_CBID_CORE_RangePop, pop);
  core.set(NVTX_CBID_CORE_RangeStartA, start<const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start<const nvtxEventAttributes_t*>);
  core.set(NVTX_CBID_CORE_RangeEnd, endRange);
  Slots domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, keep<nvtxDomainHandle_t, const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, keep<nvtxDomainHandle_t, const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, registerString<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, registerString<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, pushIn);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, popIn);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, startIn);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, endIn);
  return 1;
}

}  // namespace memlane
