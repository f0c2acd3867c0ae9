# Builds the mock driver, the mock CUPTI and Sanitizer API, and the scenarios into OUT.
CUDA_HOME ?= /usr/local/cuda
FLAGS := -std=c++17 -g -fPIC -pthread -Wall -Werror -Wno-psabi -isystem $(CUDA_HOME)/include -isystem $(CUDA_HOME)/extras/CUPTI/include \
  -isystem $(CUDA_HOME)/compute-sanitizer/include
DRIVER := $(OUT)/libcuda.so.1
SCENARIOS := $(filter-out driver.cpp for_python.cpp device.cpp streams.cpp cupti.cpp sanitizer.cpp nccl.cpp nvml.cpp plugin.cpp,$(wildcard *.cpp))

all: $(OUT)/program $(OUT)/toolkit/lib64/libcupti.so.13 $(OUT)/toolkit/lib64/libsanitizer-public.so $(OUT)/xla_cuda_plugin.so \
  $(OUT)/nvml/libnvidia-ml.so.1

$(OUT)/%.o: %.cpp mock.h nccl.h scenario.h
	@mkdir -p $(OUT)/toolkit/lib64
	$(CXX) $(FLAGS) -c $< -o $@

$(DRIVER): $(OUT)/driver.o $(OUT)/for_python.o $(OUT)/device.o $(OUT)/streams.o
	$(CXX) -pthread -shared -Wl,-soname,libcuda.so.1 $^ -ldl -o $@

$(OUT)/toolkit/lib64/libcupti.so.13: $(OUT)/cupti.o $(DRIVER)
	$(CXX) -pthread -shared $^ -o $@

$(OUT)/toolkit/lib64/libsanitizer-public.so: $(OUT)/sanitizer.o $(DRIVER)
	$(CXX) -pthread -shared $^ -o $@

$(OUT)/program: $(SCENARIOS:%.cpp=$(OUT)/%.o) $(DRIVER)
	$(CXX) -pthread $^ -Wl,-rpath,$(OUT) -ldl -o $@

$(OUT)/libnccl.so.2: $(OUT)/nccl.o $(DRIVER)
	$(CXX) -pthread -shared -Wl,-soname,libnccl.so.2 $^ -o $@

$(OUT)/xla_cuda_plugin.so: $(OUT)/plugin.o $(OUT)/libnccl.so.2 $(DRIVER)
	$(CXX) -pthread -shared $^ -Wl,-rpath,$(OUT) -ldl -o $@

$(OUT)/nvml/libnvidia-ml.so.1: $(OUT)/nvml.o
	@mkdir -p $(@D)
	$(CXX) -shared $^ -o $@

.PHONY: all
