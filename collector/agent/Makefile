# Builds the portable agent into OUT. CUDA_HOME needs only headers: nothing is linked against CUDA.
OUT ?= ../../dist/agent
BUILD ?= ../../build/agent
CUDA_HOME ?= /usr/local/cuda
CXXFLAGS ?= -O2 -flto=auto

SOURCES := $(shell find src -name '*.cpp')
OBJECTS := $(SOURCES:src/%.cpp=$(BUILD)/%.o)
PYTHON := $(shell find python/memlane python/memlane_run -name '*.py' -o -name py.typed)

COMPILE := -std=c++17 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec \
  -Wall -Wextra -Werror -MMD -MP -Isrc \
  -isystem $(CUDA_HOME)/include -isystem $(CUDA_HOME)/extras/CUPTI/include -ffile-prefix-map=$(CURDIR)=.
LINK := -shared -static-libstdc++ -static-libgcc -Wl,--version-script=exports.map,--no-undefined,-z,nodelete \
  -Wl,-soname,libmemlane.so -pthread -ldl

all: $(OUT)/libmemlane.so $(OUT)/memlane-run $(PYTHON:%=$(OUT)/%)

$(OUT)/libmemlane.so: $(OBJECTS) exports.map
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(OBJECTS) $(LINK) $(LDFLAGS) -o $@

$(BUILD)/%.o: src/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMPILE) $(CXXFLAGS) -c $< -o $@

$(OUT)/memlane-run: python/memlane-run
	install -D -m 755 $< $@

$(OUT)/python/%: python/%
	install -D -m 644 $< $@

.PHONY: all
-include $(OBJECTS:.o=.d)
