// Errors, logits, the softmax, generators and saved bytes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <tokendraw/core/error.hpp>
#include <tokendraw/core/logits.hpp>
#include <tokendraw/core/softmax.hpp>
#include <tokendraw/core/state.hpp>
#include <tokendraw/random/any_generator.hpp>
#include <tokendraw/random/philox.hpp>
#include <tokendraw/random/uniform.hpp>
#include <tokendraw/sampler/categorical.hpp>
#include <tokendraw/simd/default_kernels.hpp>
#include <type_traits>
#include <utility>

#include "checks.hpp"

namespace pinned::core {

static_assert(std::is_same_v<td::Token, std::int32_t> && std::is_same_v<td::Count, std::int64_t>);
static_assert(td::unlimited == std::numeric_limits<td::Count>::max());
static_assert(std::is_base_of_v<std::runtime_error, td::Error>);

TEST_CASE("4d4a1d7: error codes keep their numbers") {
  using td::ErrorCode;
  int number = 0;
  for (const ErrorCode code :
       {ErrorCode::bad_parameter, ErrorCode::bad_logit, ErrorCode::overflow, ErrorCode::empty_row,
        ErrorCode::no_candidates, ErrorCode::bad_token, ErrorCode::forbidden_token,
        ErrorCode::bad_input, ErrorCode::truncated_list, ErrorCode::bad_probabilities,
        ErrorCode::bad_rollback, ErrorCode::bad_state, ErrorCode::bad_config,
        ErrorCode::bad_vocabulary, ErrorCode::syntax, ErrorCode::unsupported,
        ErrorCode::unsatisfiable, ErrorCode::limit_exceeded})
    CHECK(static_cast<int>(code) == number++);
}

TEST_CASE("4d4a1d7: results") {
  const td::Error error{td::ErrorCode::syntax, "why"};
  td::Result<std::string> text{std::string{"ab"}};
  text.value() += 'c';
  *text += 'd';
  text->push_back('e');
  CHECK(static_cast<bool>(text));
  CHECK(std::as_const(text).value() == "abcde");
  CHECK(*std::as_const(text) == "abcde");
  CHECK(std::as_const(text)->size() == 5);
  CHECK(td::Result<int>{3}.value() == 3);
  CHECK(*td::Result<int>{4} == 4);

  const td::Result<int> failed{error};
  CHECK(failed.error().code() == td::ErrorCode::syntax);
  CHECK(std::string{failed.error().what()} == "why");
  CHECK_THROWS_AS(failed.value(), td::Error);
  CHECK(static_cast<bool>(td::Status{}));
  CHECK(code_of(td::Status{error}) == td::ErrorCode::syntax);
  CHECK_THROWS_AS(td::Status{error}.value(), td::Error);
}

TEST_CASE("4d4a1d7: the formats of logits") {
  const std::array<std::uint16_t, 2> bits{0x3c00, 0x4000};
  CHECK(td::Logits{}.size() == 0);
  CHECK(td::Logits::f16(bits)[0] == 1);
  CHECK(td::Logits::bf16(bits)[0] == 1.0F / 128);
  CHECK(td::Logits{tenths}.first(3).size() == 3);
  CHECK_FALSE(td::Logits{std::span<const float>{tenths}}.is_sparse());

  const Tokens ids{70, 9};
  const Row top{tenths[1], tenths[3]};
  const td::AnySampler plain = sampler_with({});
  CHECK(td::Logits::sparse(ids, top).is_sparse());
  CHECK(is_close(plain.logprob(td::Logits::sparse(ids, top), 9), std::log(3.0 / 7)));
  const td::Logits listed = td::Logits::sparse(ids, top, std::log(10.0));
  CHECK(is_close(plain.logprob(listed, 9), std::log(0.3)));
  CHECK(code_of(sampler_with(td::TopP{0.9}).try_draw(listed)) == td::ErrorCode::truncated_list);
}

TEST_CASE("4d4a1d7: the softmax and its kin") {
  Row out(4);
  CHECK(td::argmax(tenths) == 1);
  CHECK(code_of(td::try_argmax(Row{})) == td::ErrorCode::empty_row);
  td::softmax(tenths, out);
  CHECK(is_close(out[3], 0.3));
  CHECK(td::try_softmax(tenths, out).has_value());
  td::log_softmax(tenths, out);
  CHECK(is_close(out[3], std::log(0.3)));
  CHECK(td::try_log_softmax(tenths, out).has_value());
  CHECK(is_close(td::log_sum_exp(tenths), std::log(10.0)));
  CHECK(code_of(td::try_log_sum_exp(Row{0, std::nanf("")})) == td::ErrorCode::bad_logit);
  CHECK(is_close(td::entropy(tenths), entropy_of_tenths));
  CHECK(is_close(td::try_entropy(tenths).value(), entropy_of_tenths));

  CHECK(td::supported_kernels().back() == &td::default_kernels());
  for (const td::Kernels* kernels : td::supported_kernels()) {
    CHECK_FALSE(kernels->name.empty());
    CHECK(td::argmax(tenths, *kernels) == 1);
    CHECK(td::try_argmax(tenths, *kernels).value() == 1);
    td::softmax(tenths, out, 0.5, *kernels);
    CHECK(is_close(out[3], 9.0 / 30));
    td::log_softmax(tenths, out, 0.5, *kernels);
    CHECK(is_close(out[1], std::log(16.0 / 30)));
    CHECK(code_of(td::try_softmax(tenths, out, -1, *kernels)) == td::ErrorCode::bad_parameter);
    CHECK(code_of(td::try_log_softmax(tenths, out, -1, *kernels)) == td::ErrorCode::bad_parameter);
    CHECK(td::try_log_sum_exp(tenths, *kernels).value() == td::log_sum_exp(tenths, *kernels));
    CHECK(td::try_entropy(tenths, 2, *kernels).value() == td::entropy(tenths, 2, *kernels));
  }
}

TEST_CASE("4d4a1d7: generators") {
  // numpy.random.Philox(key=[5, 0]).random_raw() and the same with key=[5, 6].
  constexpr td::Philox::result_type first = 0xbbd6c66234fd0c91U;
  static_assert(td::Philox{5}() == first);
  static_assert(td::Philox::min() == 0 && td::Philox::max() == ~std::uint64_t{0});
  static_assert(td::AnyGenerator::min() == 0 && td::AnyGenerator::max() == td::Philox::max());
  td::Philox philox{5, 6};
  philox.discard(9);
  CHECK(philox.seed() == 5);
  CHECK(philox.stream() == 6);
  CHECK(philox.position() == 9);
  philox.seek(0);
  CHECK(philox == td::Philox{5, 6});
  CHECK(philox() == 0x27dd8ded1f2259d7U);

  td::AnyGenerator any = td::Philox{5};
  CHECK(td::uniform(any) == std::ldexp(static_cast<double>(first >> 11U), -53));
  CHECK(std::as_const(any).philox()->position() == 1);
  any.philox()->seek(0);
  const td::AnyGenerator::result_type again = any();
  CHECK(again == first);

  std::mt19937 engine{3};
  any = engine;
  td::AnyGenerator copy = any;
  CHECK(copy.philox() == nullptr);
  CHECK(td::uniform(copy) == td::uniform(engine));
}

TEST_CASE("4d4a1d7: draws from given probabilities") {
  static_assert(td::Probabilities<Row> && !td::Probabilities<Tokens>);
  CHECK(td::categorical(Row{0.25, 0.5, 0.25}, 0.7) == 1);
  CHECK(td::categorical(std::vector{0.25, 0.5, 0.25}, 0.8) == 2);
  CHECK(code_of(td::try_categorical(Row{0.25, 0.5}, 0.1)) == td::ErrorCode::bad_probabilities);
  td::Philox philox{1};
  CHECK(td::categorical(Row{0, 1}, philox) == 1);
  CHECK(td::try_categorical(Row{1, 0}, philox).value() == 0);
  CHECK(philox.position() == 2);
}

TEST_CASE("4d4a1d7: the bytes of a state") {
  const std::array<std::byte, 1> blob{std::byte{9}};
  td::StateWriter out;
  out.write_bits(0x0102);
  out.write_count(7);
  out.write_real(-0.5);
  out.write_tokens(Tokens{3, 4});
  out.write_bytes(blob);
  out.write_count(0);
  CHECK(out.bytes().at(0) == std::byte{2});

  td::StateReader in{out.bytes()};
  CHECK(in.read_bits() == 0x0102);
  CHECK(in.read_count(7) == 7);
  CHECK(in.read_real() == -0.5);
  CHECK(in.read_tokens() == Tokens{3, 4});
  CHECK(in.read_bytes()[0] == blob[0]);
  CHECK(in.read_length(8) == 0);
  CHECK(in.at_end());
  CHECK(in.require(true));
  CHECK(in.read_count() == 0);
  CHECK_FALSE(in.ok());
}

}  // namespace pinned::core
