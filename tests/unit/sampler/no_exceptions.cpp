// Built with -fno-exceptions -fno-rtti: the try_ calls give the errors that the others throw.

#include <cstdio>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/decode.hpp"
#include "tokendraw/grammar.hpp"

namespace td = tokendraw;

namespace {

template <class T>
int misses(const td::Result<T>& result, td::ErrorCode code, std::string_view message) {
  if (!result && result.error().code() == code && result.error().what() == message) return 0;
  std::printf("expected \"%s\", got \"%s\"\n", message.data(),
              result ? "a value" : result.error().what());
  return 1;
}

int misses_in_building() {
  using enum td::ErrorCode;
  using Texts = std::vector<std::string>;
  using Tokens = std::vector<td::Token>;
  const auto refused = [](const auto& result, td::ErrorCode code) {
    return !result && result.error().code() == code;
  };
  const auto vocabulary = td::try_make<td::Vocabulary>(Texts{"a", ""}, Tokens{1});
  const auto grammar = td::Grammar::try_regex("aaa");
  const bool right =
      vocabulary && grammar && td::try_make<td::Matcher>(*grammar, *vocabulary) &&
      refused(td::try_make<td::Matcher>(*grammar, *vocabulary, td::FinishWithin{2}),
              unsatisfiable) &&
      refused(td::try_make<td::Vocabulary>(Texts{"a"}, Tokens{1}), bad_vocabulary) &&
      refused(td::try_make<td::StopScanner>(Texts{""}), bad_parameter) &&
      refused(td::try_make<td::LoopDetector>(td::LoopOptions{.repeats = 1}), bad_parameter) &&
      refused(td::try_make<td::BeamSearch<td::Greedy>>(td::Greedy{}, td::BeamOptions{.width = 0}),
              bad_parameter);
  if (!right) std::puts("try_make gave a wrong result");
  return right ? 0 : 1;
}

}  // namespace

int main() {
  using enum td::ErrorCode;
  using Row = std::vector<float>;
  const float inf = std::numeric_limits<float>::infinity();
  td::AnySampler sampler =
      td::Sampler{td::Pipeline{td::RepetitionPenalty{1e-300}, td::TopK{1}}, td::Philox{1}};
  sampler.accept(0);
  int wrong =
      misses(td::try_make<td::TopP>(2), bad_parameter, "top_p is 2; it must be from 0 to 1");
  wrong += misses(sampler.try_sample(Row{0, inf}), bad_logit, "the logit at index 1 is +inf");
  wrong += misses(sampler.try_sample(Row{}), empty_row, "the row of logits is empty");
  wrong += misses(sampler.try_sample(Row{-inf}), no_candidates,
                  "no candidate is left: every token is masked or -inf");
  wrong += misses(sampler.try_sample(Row{1e30F}), overflow,
                  "repetition_penalty made the logit at index 0 overflow or become NaN");
  wrong += misses(sampler.try_accept(-3), bad_token, "the token -3 is negative");
  wrong += misses_in_building();
  const bool works = sampler.history().size() == 1 && sampler.find<td::TopK>() != nullptr &&
                     *sampler.try_sample(Row{0, 2}) == 1;
  return wrong == 0 && works ? 0 : 1;
}
