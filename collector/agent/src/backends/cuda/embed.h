#pragma once

// Defines memlane_NAME_image as the bytes of NAME.fatbin, which the Makefile builds.
#define MEMLANE_EMBED(name)                                                                      \
  asm(".pushsection .rodata; .balign 16; .globl memlane_" #name "_image; .hidden memlane_" #name \
      "_image; memlane_" #name "_image: .incbin \"" MEMLANE_DEVICE_CODE "/" #name ".fatbin\"; .popsection")
