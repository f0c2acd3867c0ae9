// Leads CUPTI's callbacks to the hooks.
#pragma once

#include <cupti.h>

namespace memlane {

void CUPTIAPI onCallback(void* userData, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
void enableCallbacks(decltype(cuptiEnableCallback)* enable, CUpti_SubscriberHandle subscriber);

}  // namespace memlane
