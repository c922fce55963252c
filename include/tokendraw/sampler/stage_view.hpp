#pragma once

// A single stage with its type erased, for `find`, `describe` and `explain`.

#include <concepts>
#include <string>
#include <string_view>

#include "tokendraw/core/stage.hpp"

namespace tokendraw::detail {

/// `Name` is a type that borrows its text: a returned `std::string` would not outlive the call.
template <class S, class Name>
concept NamesItself = requires(const S& stage) {
  { stage.name() } -> std::same_as<Name>;
};

template <Stage S>
std::string_view name_of(const S& stage) {
  if constexpr (requires { std::string_view{stage.name}; }) {
    return stage.name;
  } else if constexpr (NamesItself<S, std::string_view> || NamesItself<S, const char*>) {
    return stage.name();
  } else {
    return "custom";
  }
}

template <Masks S>
void call_mask(const void* erased, Candidates& candidates) {
  const S& stage = *static_cast<const S*>(erased);
  step_of(candidates).pool.set_stage(name_of(stage));
  if (candidates.ok()) stage.mask(candidates);
}

template <Applies S>
void call_apply(const void* erased, Candidates& candidates) {
  const S& stage = *static_cast<const S*>(erased);
  step_of(candidates).pool.set_stage(name_of(stage));
  if (candidates.ok()) stage.apply(candidates);
}

template <Stage S>
void call_describe(const void* erased, Description& out) {
  const S& stage = *static_cast<const S*>(erased);
  if constexpr (requires { stage.describe(out); }) stage.describe(out);
}

/// One address for each type, so that stages are found without RTTI. Not constant, since a linker
/// may merge equal constants.
template <class T>
inline char type_tag = 0;

struct StageView {
  const void* stage;
  const void* type;  ///< The address of its `type_tag`.
  std::string_view name;
  void (*describe)(const void* stage, Description&);
  void (*mask)(const void* stage, Candidates&);   ///< Null if it has none.
  void (*apply)(const void* stage, Candidates&);  ///< Null if it has none.
};

template <Stage S>
StageView view_of(const S& stage) {
  StageView view{&stage, &type_tag<S>, name_of(stage), call_describe<S>, nullptr, nullptr};
  if constexpr (Masks<S>) view.mask = call_mask<S>;
  if constexpr (Applies<S>) view.apply = call_apply<S>;
  return view;
}

/// One call that a step makes: a stage's `mask` or its `apply`.
struct StageCall {
  /// Such as "top_k(k=40)". Of a stage that both masks and applies, the first part is "name.mask".
  [[nodiscard]] std::string describe() const {
    if (masks && view.apply != nullptr) return concat(view.name, ".mask");
    Description parameters;
    view.describe(view.stage, parameters);
    return parameters.text().empty() ? std::string{view.name}
                                     : concat(view.name, "(", parameters.text(), ")");
  }

  StageView view;
  bool masks;
};

}  // namespace tokendraw::detail
