// Decides when operators are observed. Any observer sends every operator, views included, down the dispatcher's
// slow path, and what it learns about tensors matters only between streams. So while a program repeats
// itself on one stream, the observer is removed and operators are named from their call sites.
#pragma once

#include <cstdint>

namespace memlane::torch {

// `addObserver` returns the handle of the callback that it adds.
void startObserving(uint64_t (*addObserver)());

// While recording, and during any capture: its graph may be replayed once recording has resumed.
bool operatorsMatter();

bool isObserving();
// True once a second stream has been current, or by MEMLANE_OPERATORS.
bool observesAlways();

// The observer calls this for every operator.
void countOperator();

// The program has done something new: observes again, until it has long done nothing new.
void renewAttention();

}  // namespace memlane::torch
