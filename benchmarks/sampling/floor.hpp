#pragma once

#include <cstddef>

namespace bench {

/// One SIMD read of a row: the least that any sampler must do. It gives the largest logit.
float read_row(const float* logits, std::size_t size);

}  // namespace bench
