#pragma once

// The kernels of a program in compiled mode that has no dispatch library.

#include <span>

#include "tokendraw/simd/default_kernels.hpp"

#if defined(TOKENDRAW_COMPILED) && !defined(TOKENDRAW_DISPATCH)

#include "tokendraw/simd/table.hpp"

std::span<const tokendraw::Kernels* const> tokendraw::dispatched::supported_kernels() {
  static constexpr const Kernels* only = &detail::TOKENDRAW_ISA::table;
  return {&only, 1};
}

#endif
