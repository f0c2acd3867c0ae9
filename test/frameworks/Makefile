# Builds BUILD/probe.so: the frameworks' hooks over a mock recorder, linked as the agent is.
AGENT := ../../collector/agent
HOOKS := $(shell find $(addprefix $(AGENT)/src/frameworks/,python cupy torch) -name '*.cpp') $(AGENT)/src/frameworks/frameworks.cpp
SOURCES := $(notdir $(HOOKS)) probe.cpp symbol_table.cpp
# These need a device.
SOURCES := $(filter-out device_allocator.cpp pinned_allocator.cpp,$(SOURCES))
OBJECTS := $(SOURCES:%.cpp=$(BUILD)/%.o)
VPATH := $(sort $(dir $(HOOKS)))
vpath symbol_table.cpp $(AGENT)/src/core

all: $(BUILD)/probe.so $(BUILD)/libtorch_cuda.so

$(BUILD)/libtorch_cuda.so: failing_capture.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fPIC -Wall -Wextra -Werror -pthread -shared -Wl,-soname,$(@F) $< -o $@

$(BUILD)/probe.so: $(OBJECTS)
	$(CXX) $^ -shared -static-libstdc++ -static-libgcc -Wl,--no-undefined,--version-script=$(AGENT)/exports.map -pthread -ldl -o $@

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fPIC -fvisibility=hidden -Wall -Wextra -Werror -MMD -MP -I$(AGENT)/src $(CXXFLAGS) -c $< -o $@

-include $(OBJECTS:.o=.d)
