#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/random/uniform.hpp"

namespace support {

/// A model whose row is random, but fixed by its seed and all the tokens before.
struct ToyModel {
  std::size_t size;
  std::uint64_t seed = 0;
  double spread = 4;

  std::vector<float> operator()(std::span<const tokendraw::Token> tokens) const {
    std::uint64_t key = 1;
    for (const tokendraw::Token token : tokens)
      key = key * 1'000'003 + static_cast<unsigned>(token);
    tokendraw::Philox random{seed, key};
    std::vector<float> row(size);
    for (float& logit : row)
      logit = static_cast<float>(spread * (tokendraw::uniform(random) - 0.4));
    return row;
  }
};

}  // namespace support
