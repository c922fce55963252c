// Built once for each instruction set, with TOKENDRAW_ISA naming it. It includes the kernels alone,
// so that no function shared with the rest of a program is built with these flags.

#include "tokendraw/simd/table.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

const Kernels& kernel_set() { return table; }

}  // namespace tokendraw::detail::TOKENDRAW_ISA
