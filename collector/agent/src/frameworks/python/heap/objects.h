// Reads CPython's objects as its collector does. All of it needs the GIL, and none of it runs Python code.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "frameworks/python/foreign.h"
#include "frameworks/python/layout.h"

namespace memlane::python {

using Object = const char*;

struct Api {
#define MEMLANE_SYMBOL(Type, name) \
  std::add_pointer_t<Type> name = reinterpret_cast<std::add_pointer_t<Type>>(find(#name))
  bool complete = true;
  void* find(const char* name);

  // These three need no GIL. With no flags, from 3.12, any thread may make a pending call; before, only the main one.
  MEMLANE_SYMBOL(int(), Py_IsInitialized);
  MEMLANE_SYMBOL(const char*(), PyInterpreterState_Main);
  MEMLANE_SYMBOL(int(const char* interpreter, int (*call)(void*), void* argument, int flags), _PyEval_AddPendingCall);

  MEMLANE_SYMBOL(const char*(const char* interpreter), PyInterpreterState_ThreadHead);
  MEMLANE_SYMBOL(const char*(const char* thread), PyThreadState_Next);
  MEMLANE_SYMBOL(Object(), PyImport_GetModuleDict);
  MEMLANE_SYMBOL(Object(Object module), PyModule_GetDict);
  MEMLANE_SYMBOL(int(Object dict, ptrdiff_t* position, Object* key, Object* value), PyDict_Next);
  MEMLANE_SYMBOL(Object(Object list, ptrdiff_t index), PyList_GetItem);
  MEMLANE_SYMBOL(Object(Object tuple, ptrdiff_t index), PyTuple_GetItem);
  MEMLANE_SYMBOL(Object(Object function), PyFunction_GetCode);
  MEMLANE_SYMBOL(Object(Object function), PyFunction_GetClosure);
  MEMLANE_SYMBOL(Object*(Object instance), _PyObject_GetDictPtr);
  MEMLANE_SYMBOL(int(Object type, Object base), PyType_IsSubtype);
  MEMLANE_SYMBOL(int(Object), PyObject_GC_IsTracked);
  MEMLANE_SYMBOL(Object(Object callable), PyObject_CallNoArgs);
  MEMLANE_SYMBOL(void(Object), Py_DecRef);
  MEMLANE_SYMBOL(void(), PyErr_Clear);
  MEMLANE_SYMBOL(int(), PyGC_Disable);
  MEMLANE_SYMBOL(int(), PyGC_Enable);

  MEMLANE_SYMBOL(const char, PyCell_Type);
  MEMLANE_SYMBOL(const char, PyCFunction_Type);
  MEMLANE_SYMBOL(const char, PyCode_Type);
  MEMLANE_SYMBOL(const char, PyFunction_Type);
  MEMLANE_SYMBOL(const char, PyModule_Type);
  MEMLANE_SYMBOL(const char, PyFrame_Type);
  MEMLANE_SYMBOL(const char, PyTraceBack_Type);
  MEMLANE_SYMBOL(const char, PyGen_Type);
  MEMLANE_SYMBOL(const char, PyCoro_Type);
  MEMLANE_SYMBOL(const char, PyAsyncGen_Type);
#undef MEMLANE_SYMBOL
};

// The first call takes the loader's lock.
const Api& api();

enum TypeFlag : unsigned long {
  kHeapType = 1ul << 9,
  kIsString = 1ul << 28,
  kIsDict = 1ul << 29,
  kIsException = 1ul << 30,
};

inline Object typeOf(Object object) { return fieldAt(object, kObjectType); }
inline ptrdiff_t lengthOf(Object object) { return fieldAt<ptrdiff_t>(object, kObjectLength); }
inline bool hasFlag(Object object, TypeFlag flag) { return fieldAt<unsigned long>(typeOf(object), kTypeFlags) & flag; }

// Without its module.
std::string typeNameOf(Object object);

// Calls `visit(key, value)` for each item.
template <class Visit>
void forEachItem(Object dict, Visit visit) {
  Object key, value;
  for (ptrdiff_t position = 0; api().PyDict_Next(dict, &position, &key, &value);) visit(key, value);
}

// Compares the characters of string keys, since a lookup could call another key's `__eq__`. Null if there is none.
Object itemNamed(Object dict, std::string_view name);

// Calls `visit` for each object that `object` refers to and that could itself refer to others.
template <class Visit>
void forEachReferent(Object object, Visit visit) {
  using Traverse = int (*)(Object, int (*)(Object, void*), void*);
  const auto traverse = fieldAt<Traverse>(typeOf(object), kTypeTraverse);
  const auto forward = [](Object referent, void* argument) {
    if (referent && api().PyObject_GC_IsTracked(referent)) (*static_cast<Visit*>(argument))(referent);
    return 0;
  };
  if (traverse) traverse(object, forward, &visit);
}

}  // namespace memlane::python
