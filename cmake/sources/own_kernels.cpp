// Of tokendraw::compiled, where there is no dispatch library: the kernels.

#include "tokendraw/simd/implementation/supported_kernels.hpp"
