# Builds the portable agent into OUT. CUDA_HOME needs only headers: nothing is linked against CUDA.
# `make release` builds against glibc 2.17, with a compiler that micromamba installs in TOOLCHAIN.
OUT ?= ../../dist/agent
BUILD ?= ../../build/agent
TOOLCHAIN ?= $(HOME)/.cache/memlane/toolchain
CUDA_HOME ?= /usr/local/cuda
CXXFLAGS ?= -O2 -flto

SOURCES := $(shell find src -name '*.cpp')
OBJECTS := $(SOURCES:src/%.cpp=$(BUILD)/%.o)
PYTHON := $(shell find python/memlane python/memlane_run -name '*.py' -o -name py.typed -o -name '*.whl')

COMPILE := -std=c++17 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec -fno-plt \
  -Wall -Wextra -Werror -MMD -MP -Isrc -ffile-prefix-map=$(CURDIR)=. \
  -isystem $(CUDA_HOME)/include -isystem $(CUDA_HOME)/extras/CUPTI/include
LINK := -shared -static-libstdc++ -static-libgcc -Wl,--version-script=exports.map,--no-undefined,--gc-sections \
  -Wl,-z,nodelete,-soname,libmemlane.so -pthread -ldl

# The library is always copied, since OUT may hold another build's; and replaced whole, since it may be loaded.
all: $(BUILD)/libmemlane.so $(OUT)/memlane-run $(PYTHON:%=$(OUT)/%)
	cmp -s $< $(OUT)/libmemlane.so || { cp $< $(OUT)/libmemlane.new && mv $(OUT)/libmemlane.new $(OUT)/libmemlane.so; }

$(BUILD)/libmemlane.so: $(OBJECTS) exports.map
	+$(CXX) $(CXXFLAGS) $(if $(findstring -flto,$(CXXFLAGS)),-flto=auto) $(OBJECTS) $(LINK) $(LDFLAGS) -o $@

$(BUILD)/%.o: src/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMPILE) $(CXXFLAGS) -c $< -o $@

$(OUT)/memlane-run: python/memlane-run
	install -D -m 755 $< $@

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
