#include "backends/cuda/footprints/device_code.h"

#define MEMLANE_EMBED(name)                                                                      \
  asm(".pushsection .rodata; .balign 16; .globl memlane_" #name "_image; .hidden memlane_" #name \
      "_image; memlane_" #name "_image: .incbin \"" MEMLANE_DEVICE_CODE "/" #name ".fatbin\"; .popsection")

MEMLANE_EMBED(patch);
MEMLANE_EMBED(harvest);
