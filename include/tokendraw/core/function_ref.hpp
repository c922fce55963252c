#pragma once

#include <concepts>
#include <utility>

namespace tokendraw::detail {

/// A borrowed callable. It keeps the loops around a callback from being compiled once a caller.
template <class Signature>
class FunctionRef;

template <class Value, class... Arguments>
class FunctionRef<Value(Arguments...)> {
 public:
  template <std::invocable<Arguments...> Function>
  FunctionRef(const Function& function)
      : function_{&function}, call_{[](const void* erased, Arguments... arguments) -> Value {
          return (*static_cast<const Function*>(erased))(std::forward<Arguments>(arguments)...);
        }} {}

  Value operator()(Arguments... arguments) const {
    return call_(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* function_;
  Value (*call_)(const void*, Arguments...);
};

}  // namespace tokendraw::detail
