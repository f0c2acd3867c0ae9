// Decides when operators are observed. That sends them down the dispatcher's slow path, and what it shows about
// tensors matters only between streams. So while a program repeats itself on one stream, observation stops and
// operators are named from their call sites.
#pragma once

namespace memlane::torch {

// Once prepareRecordFunctions has succeeded.
void startObserving();
// True from then on, even while operators are not observed.
bool hasStartedObserving();

// While recording, and during any capture: its graph may be replayed once recording has resumed.
bool operatorsMatter();

bool isObserving();
// Whether outer operators, which give work its name but launch nothing themselves, are observed too. Under a second
// stream, that alone stops when the program repeats itself.
bool isLearningNames();
// True once a second stream has been current, or by MEMLANE_OPERATORS.
bool observesAlways();

// For every operator during observation. False if that has now ended.
bool countOperator();

// The program has done something new: observes again, until it has long done nothing new.
void renewAttention();

}  // namespace memlane::torch
