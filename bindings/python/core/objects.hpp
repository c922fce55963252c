#pragma once

// The library's objects in Python. Each public class holds one of these as `_native`.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "arguments.hpp"
#include "arrays.hpp"
#include "results.hpp"
#include "threads.hpp"
#include "tokendraw/request.hpp"

namespace tokendraw::python {

/// The object inside an instance of a public class, kept alive while the GIL is released.
template <std::destructible T>
class Native {
 public:
  explicit Native(nb::handle wrapper) : owner_{nb::getattr(wrapper, "_native", nb::none())} {
    if (!nb::try_cast(owner_, object_, false)) object_ = nullptr;
  }

  Native(Argument argument, std::string_view wanted) : Native{argument.value} {
    if (object_ == nullptr) argument.refuse(wanted);
  }

  explicit operator bool() const { return object_ != nullptr; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  nb::object owner_;
  T* object_ = nullptr;
};

inline Vocabulary convert(Argument argument, As<Vocabulary> /*as*/) {
  return *Native<Vocabulary>{argument, "a tokendraw.Vocabulary"};
}

inline Grammar convert(Argument argument, As<Grammar> /*as*/) {
  return *Native<Grammar>{argument, "a tokendraw.Grammar"};
}

inline Native<Config> take_config(nb::handle config, std::string_view name = "config") {
  return {{config, name}, "a tokendraw.Config"};
}

/// Lets None through to `take`, which knows what it means or names the argument that refuses it.
template <std::same_as<nb::handle> Parameter>
auto any_value() {
  return nb::arg().none();
}

/// Adds a function whose parameters are all handles to a module.
template <class Result, class... Parameters>
void define(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  module.def(name, function, any_value<Parameters>()...);
}

/// Adds such a method to a class.
template <std::destructible T, class Result, class... Parameters>
void define(nb::class_<T>& type, const char* name, Result (*method)(T&, Parameters...)) {
  type.def(name, method, any_value<Parameters>()...);
}

template <std::destructible Scope, std::copyable Lambda>
requires std::is_class_v<Lambda>
void define(Scope& scope, const char* name, Lambda lambda) { define(scope, name, +lambda); }

/// As a method, a member without arguments. It must give a value, not a view.
template <std::copyable T, auto member>
nb::object ask(Guarded<T>& self) {
  return to_python(self.use(member));
}

template <std::copyable T>
void fill_mask(Guarded<T>& self, nb::handle given) {
  Loan loan;
  self.use([words = loan.writable_mask(given)](const T& object) { object.fill_mask(words); });
}

template <std::copyable T>
Guarded<T> fork(Guarded<T>& self, nb::handle given) {
  const auto stream = take<std::uint64_t>(given, "stream");
  return Guarded<T>{self.use([&](const T& object) { return object.fork(stream); })};
}

/// The class, with what `Stateful` calls.
template <std::copyable T>
nb::class_<Guarded<T>> bind_stateful(nb::module_& module, const char* name) {
  nb::class_<Guarded<T>> type{module, name};
  define(type, "copy", [](Guarded<T>& self) { return Guarded<T>{self.copy()}; });
  define(type, "save", ask<T, &T::save>);
  define(type, "restore", [](Guarded<T>& self, nb::handle state) {
    const nb::object bytes = nb::steal(PyBytes_FromObject(state.ptr()));
    if (!bytes.is_valid()) Argument{state, "state"}.refuse("the bytes of a save");
    const auto saved = take<std::string_view>(bytes, "state");
    self.use([&](T& object) { object.restore(std::as_bytes(std::span{saved})); });
  });
  define(type, "rollback", [](Guarded<T>& self, nb::handle count) {
    self.use([tokens = take<Count>(count, "count")](T& object) { object.rollback(tokens); });
  });
  return type;
}

void bind_vocabularies(nb::module_& module);
void bind_grammars(nb::module_& module);
void bind_matchers(nb::module_& module);
void bind_stages(nb::module_& module);
void bind_configs(nb::module_& module);
void bind_samplers(nb::module_& module);
void bind_replies(nb::module_& module);

}  // namespace tokendraw::python
