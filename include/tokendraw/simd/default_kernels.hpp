#pragma once

#include <span>

#include "tokendraw/simd/kernels.hpp"

// `default_kernels()` stands in default arguments, which are evaluated in the caller's file. With
// a namespace for each set of flags, every file gets the kernels that it was built for.
// The dispatch library, or else <tokendraw/implementation.hpp>, holds the kernels of a program that
// has either.
#if defined(TOKENDRAW_DISPATCH) || defined(TOKENDRAW_COMPILED)

namespace tokendraw {
inline namespace dispatched {

/// The kernel sets that this program has and this CPU runs, the fastest last.
std::span<const Kernels* const> supported_kernels();

/// The fastest kernels that this CPU runs.
inline const Kernels& default_kernels() { return *supported_kernels().back(); }

}  // namespace dispatched
}  // namespace tokendraw

#else

#include "tokendraw/simd/table.hpp"

namespace tokendraw {
inline namespace TOKENDRAW_ISA {

/// The fastest kernels that this file's compiler flags allow.
inline const Kernels& default_kernels() { return detail::TOKENDRAW_ISA::table; }

/// The kernel sets that this program has and this CPU runs, the fastest last.
inline std::span<const Kernels* const> supported_kernels() {
  static constexpr const Kernels* only = &detail::TOKENDRAW_ISA::table;
  return {&only, 1};
}

}  // namespace TOKENDRAW_ISA
}  // namespace tokendraw

#endif
