#pragma once

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/list_kernels.hpp"
#include "tokendraw/simd/mass_kernels.hpp"
#include "tokendraw/simd/penalty_kernels.hpp"
#include "tokendraw/simd/record_kernel.hpp"
#include "tokendraw/simd/scan_kernel.hpp"
#include "tokendraw/simd/select_kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// The kernels, built for whatever the including file's flags allow.
inline constexpr Kernels table{
    {{block_maxima, scan_records, count_at_least, mark, first_at_least, collect, widen, crude_sums,
      fine_sums, quick_total, split_sums<float>, split_sums<double>, penalize_roughly,
      penalized_sums},
     {weigh, weigh_split, penalize, power_sums, range, sum, multiply<double>, multiply<float>,
      reaching, filter, list_bits, bucket, count_larger, log_weights}},
    TOKENDRAW_TEXT(TOKENDRAW_VECTORS)};

}  // namespace tokendraw::detail::TOKENDRAW_ISA
