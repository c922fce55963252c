#pragma once

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/list_kernels.hpp"
#include "tokendraw/simd/mass_kernels.hpp"
#include "tokendraw/simd/select_kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

template <Format format>
inline constexpr RowKernels row_table{
    block_maxima<format>, count_at_least<format>, collect<format>,     widen<format>,
    crude_sums<format>,   fine_sums<format>,      fine_weights<format>};

/// The kernels, built for whatever the including file's flags allow.
inline constexpr Kernels table{
    TOKENDRAW_TEXT(TOKENDRAW_VECTORS),
    {row_table<Format::f32>, row_table<Format::f16>, row_table<Format::bf16>},
    {weigh, power_sums, range, scale, log_weights}};

}  // namespace tokendraw::detail::TOKENDRAW_ISA
