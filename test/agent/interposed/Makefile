# Builds a driver that tells no subscriber of its calls, and programs that reach it in different ways, into OUT.
CUDA_HOME ?= /usr/local/cuda
BUILD := $(CXX) -std=c++17 -g -fPIC -Wall -Werror -isystem $(CUDA_HOME)/include -Wl,-rpath,$(OUT)
DRIVER := $(OUT)/libcuda.so.1

all: $(OUT)/loader $(OUT)/linked $(OUT)/lazy.so $(OUT)/bound.so

$(DRIVER): driver.cpp
	@mkdir -p $(OUT)
	$(BUILD) -shared -Wl,-soname,libcuda.so.1,-Bsymbolic,--hash-style=gnu $< -ldl -o $@

$(OUT)/loader: loader.cpp $(DRIVER)
	$(BUILD) $< -ldl -o $@

$(OUT)/linked: caller.cpp $(DRIVER)
	$(BUILD) -Wl,-z,now,-z,relro $^ -o $@

$(OUT)/lazy.so: caller.cpp $(DRIVER)
	$(BUILD) -shared -Wl,-z,lazy $^ -o $@

$(OUT)/bound.so: caller.cpp $(DRIVER)
	$(BUILD) -shared -DASKS_FOR_ADDRESS -fno-plt -Wl,-z,now,-z,relro $^ -o $@

.PHONY: all
