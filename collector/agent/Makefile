# Builds the portable agent into OUT. CUDA_HOME needs only headers and nvcc: nothing is linked against CUDA.
# `make release` builds against glibc 2.17, with a compiler that micromamba installs in TOOLCHAIN.
OUT ?= ../../dist/agent
BUILD ?= ../../build/agent
TOOLCHAIN ?= $(HOME)/.cache/memlane/toolchain
CUDA_HOME ?= /usr/local/cuda
CXXFLAGS ?= -O2 -flto

SOURCES := $(shell find src -name '*.cpp')
OBJECTS := $(SOURCES:src/%.cpp=$(BUILD)/%.o)
PYTHON := $(shell find python/memlane python/memlane_run -name '*.py' -o -name py.typed -o -name '*.whl')
CUBECL := $(shell find src/frameworks/cubecl -name '*.py' -o -name '*.patch' -o -name '*.rs' -o -name Cargo.toml)
FOOTPRINTS := backends/cuda/footprints
CONFIRM := backends/cuda/confirm
# For GPU hosts that have no copy of their own.
SANITIZER := $(firstword $(wildcard $(patsubst %,$(CUDA_HOME)/%/libsanitizer-public.so,compute-sanitizer compute-sanitizer/lib lib)))

COMPILE := -std=c++17 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec -fno-plt \
  -Wall -Wextra -Werror -MMD -MP -Isrc -ffile-prefix-map=$(CURDIR)=. \
  -isystem $(CUDA_HOME)/include -isystem $(CUDA_HOME)/extras/CUPTI/include -isystem $(CUDA_HOME)/compute-sanitizer/include
LINK := -shared -static-libstdc++ -static-libgcc -Wl,--version-script=exports.map,--no-undefined,--gc-sections \
  -Wl,-z,nodelete,-soname,libmemlane.so -pthread -ldl

# The library is always copied, since OUT may hold another build's; and replaced whole, since it may be loaded.
all: $(BUILD)/libmemlane.so $(OUT)/memlane-run $(PYTHON:%=$(OUT)/%) $(CUBECL:src/frameworks/%=$(OUT)/%) \
  $(if $(SANITIZER),$(OUT)/libsanitizer-public.so)
	cmp -s $< $(OUT)/libmemlane.so || { cp $< $(OUT)/libmemlane.new && mv $(OUT)/libmemlane.new $(OUT)/libmemlane.so; }

$(BUILD)/libmemlane.so: $(OBJECTS) exports.map
	+$(CXX) $(CXXFLAGS) $(if $(findstring -flto,$(CXXFLAGS)),-flto=auto) $(OBJECTS) $(LINK) $(LDFLAGS) -o $@

$(BUILD)/%.o: src/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMPILE) $(CXXFLAGS) -c $< -o $@

# CUPTI's number for each of the driver's symbols. `cuda25` and the like only hold a place.
$(BUILD)/driver_numbers.inc: $(firstword $(wildcard $(patsubst %,$(CUDA_HOME)/%/cupti_driver_cbid.h,include extras/CUPTI/include)))
	@mkdir -p $(@D)
	sed -nE 's/.*_CBID_(cu[A-Z]\w+) *= *([0-9]+).*/{\2, "\1"},/p' $< > $@
$(BUILD)/backends/cuda/subscriber/numbered_hooks.o: $(BUILD)/driver_numbers.inc
$(BUILD)/backends/cuda/subscriber/numbered_hooks.o: COMPILE += -I$(BUILD)

# The first GPU of each generation from Turing on, whose code the later ones of that generation run too.
NVCC := $(CUDA_HOME)/bin/nvcc
GPUS = $(shell $(NVCC) --list-gpu-code | grep -E '^sm_(75|[89]0|1[0-9]0)$$')
$(BUILD)/patch.fatbin: NVCCFLAGS := --compile-as-tools-patch
vpath %.cu src/$(FOOTPRINTS)/device src/$(CONFIRM)/device
$(BUILD)/%.fatbin: %.cu src/$(FOOTPRINTS)/table.h src/$(CONFIRM)/mailbox.h
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -Werror all-warnings -allow-unsupported-compiler --fatbin -Xfatbin -compress-all $(NVCCFLAGS) -Isrc \
	  -I$(CUDA_HOME)/compute-sanitizer/include $(foreach gpu,$(GPUS),-gencode arch=$(gpu:sm_%=compute_%),code=$(gpu)) $< -o $@

$(BUILD)/$(FOOTPRINTS)/device_code.o: $(BUILD)/patch.fatbin $(BUILD)/harvest.fatbin
$(BUILD)/$(CONFIRM)/delay.o: $(BUILD)/delay.fatbin
$(BUILD)/$(FOOTPRINTS)/device_code.o $(BUILD)/$(CONFIRM)/delay.o: COMPILE += -DMEMLANE_DEVICE_CODE='"$(BUILD)"'

$(OUT)/libsanitizer-public.so: $(SANITIZER)
	install -D -m 755 $< $@

$(OUT)/memlane-run: python/memlane-run
	install -D -m 755 $< $@

$(OUT)/cubecl/%: src/frameworks/cubecl/%
	install -D -m 644 $< $@

$(OUT)/python/%: python/%
	install -D -m 644 $< $@

MACHINE := $(shell uname -m)
CONDA_PLATFORM := linux-$(MACHINE:x86_64=64)
RELEASE_TOOLS := $(TOOLCHAIN)/bin/$(MACHINE)-conda-linux-gnu

# conda's compiler would otherwise write its own folder into the library's search path.
release: $(RELEASE_TOOLS)-g++
	@mkdir -p $(BUILD)/release
	$< -dumpspecs > $(BUILD)/release/specs
	$(MAKE) all CXX=$< BUILD=$(BUILD)/release LDFLAGS='-s -specs=$(BUILD)/release/specs'

$(RELEASE_TOOLS)-g++:
	micromamba create -y -q -p $(TOOLCHAIN) -c conda-forge gxx_$(CONDA_PLATFORM)=13 sysroot_$(CONDA_PLATFORM)=2.17

.PHONY: all release
-include $(OBJECTS:.o=.d)
