#include <cstdlib>

#include "mock.h"

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = getenv("MOCK_OLD_CUPTI") ? 18 : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (getenv("MOCK_CUPTI_TAKEN")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  mock::state().callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) mock::state().enabled.at(id) = enable;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
  mock::state().enabled.assign(mock::kCallNumbers, enable);
  return CUPTI_SUCCESS;
}
