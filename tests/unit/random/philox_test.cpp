#include "tokendraw/random/philox.hpp"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

#include "tokendraw/random/uniform.hpp"

namespace td = tokendraw;

static_assert(std::uniform_random_bit_generator<td::Philox>);

TEST_CASE("Philox gives NumPy's outputs") {
  td::Philox philox{42};
  for (const std::uint64_t expected :
       {0xd1f8817d4d62880eULL, 0x307266b65cc8797eULL, 0xde1f04e7f084ed03ULL, 0x65034a8e78cd1e59ULL,
        0x5e3daa8961c3e3d3ULL}) {
    CHECK(philox() == expected);
  }
  td::Philox stream{42, 7};
  CHECK(stream() == 0xa64064f34e84b9a3);
  CHECK(stream() == 0xe287959a866a08fd);
}

TEST_CASE("The product by halves, for compilers without 128 bits, is the native one") {
  constexpr std::uint64_t all = ~std::uint64_t{0};
  static_assert(td::detail::high_product_by_halves(all, all) == all - 1);
  std::vector<std::uint64_t> factors{0, 1, 0xffffffff, 0x100000000, all << 32U, all};
  std::mt19937_64 bits{1};
  while (factors.size() < 100) factors.push_back(bits());
  for (const std::uint64_t a : factors) {
    for (const std::uint64_t b : factors)
      REQUIRE(td::detail::high_product_by_halves(a, b) == td::detail::high_product(a, b));
  }
}

TEST_CASE("Philox tells and seeks its position") {
  td::Philox philox{9, 2};
  std::vector<std::uint64_t> outputs(23);
  for (std::uint64_t& output : outputs) output = philox();
  CHECK(philox.position() == 23);
  for (const std::size_t position : {22, 0, 4, 3, 17, 16}) {
    philox.seek(position);
    CHECK(philox() == outputs[position]);
  }
  philox.discard(2);
  CHECK(philox() == outputs[19]);
}

TEST_CASE("A uniform number is the top 53 of 64 bits, which a narrow generator gives in pieces") {
  td::Philox philox{42};
  CHECK(td::uniform(philox) == static_cast<double>(0xd1f8817d4d62880e >> 11) / 9007199254740992.0);

  std::minstd_rand odd{5};
  std::mt19937 half{5};
  std::independent_bits_engine<std::minstd_rand, 64, std::uint64_t> whole_odd{odd};
  std::independent_bits_engine<std::mt19937, 64, std::uint64_t> whole_half{half};
  for (int draw = 0; draw < 1000; ++draw) {
    REQUIRE(td::uniform(odd) == static_cast<double>(whole_odd() >> 11) * 0x1p-53);
    REQUIRE(td::uniform(half) == static_cast<double>(whole_half() >> 11) * 0x1p-53);
  }
}
