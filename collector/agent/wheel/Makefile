# Builds better-sqlite3's addon with the compiler of the agent's `make release`. The one that npm ships needs glibc 2.34.
# build.py runs this, and gives NODE_HEADERS.
BUILD ?= ../../../build/wheel
TOOLCHAIN ?= $(HOME)/.cache/memlane/toolchain
OPTIMISE ?= -O2

MODULES := ../../../node_modules
SQLITE := $(MODULES)/better-sqlite3
TOOLS := $(TOOLCHAIN)/bin/$(shell uname -m)-conda-linux-gnu
COMPILE := $(OPTIMISE) -DNDEBUG -fPIC -fvisibility=hidden -I$(SQLITE)/deps/sqlite3
# These are the options of its own build, in defines.gypi and binding.gyp.
SQLITE_OPTIONS := $(shell sed -nE "s/^ *'([A-Z].*)',$$/-D\1/p" $(SQLITE)/deps/defines.gypi)
ADDON_OPTIONS := -DNAPI_VERSION=10 -DNAPI_DISABLE_CPP_EXCEPTIONS -DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS \
  -I$(MODULES)/node-addon-api -I$(NODE_HEADERS)

# With its own specs, conda's compiler does not write its folder into the search path.
$(BUILD)/better_sqlite3.node: $(BUILD)/sqlite3.o $(BUILD)/addon.o
	$(TOOLS)-g++ -dumpspecs > $(BUILD)/specs
	$(TOOLS)-g++ -shared -s -specs=$(BUILD)/specs -static-libstdc++ -static-libgcc -Wl,-Bsymbolic,--exclude-libs,ALL \
	  $^ -pthread -ldl -o $@

$(BUILD)/sqlite3.o: $(SQLITE)/deps/sqlite3/sqlite3.c
	@mkdir -p $(@D)
	$(TOOLS)-gcc -std=c99 -w $(COMPILE) $(SQLITE_OPTIONS) -c $< -o $@

$(BUILD)/addon.o: $(SQLITE)/src/better_sqlite3.cpp
	@mkdir -p $(@D)
	$(TOOLS)-g++ -std=c++20 $(COMPILE) $(ADDON_OPTIONS) -c $< -o $@
