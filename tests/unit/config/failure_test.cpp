// A whole request, from its JSON to its text, with each allocation failing in turn.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/allocations.hpp"
#include "support/toy_model.hpp"
#include "tokendraw/decode.hpp"
#include "tokendraw/request.hpp"

namespace request_failure {

namespace td = tokendraw;
using Tokens = std::vector<td::Token>;

constexpr std::string_view letters = "{}[]\":,abtruefls012 ";

/// Each letter, and a stop id. A new one has nothing cached.
td::Vocabulary new_vocabulary() {
  std::vector<std::string> tokens;
  for (const char letter : letters) tokens.emplace_back(1, letter);
  tokens.emplace_back();
  return td::Vocabulary{tokens, {static_cast<td::Token>(letters.size())}};
}

Tokens encode(std::string_view text) {
  Tokens tokens;
  for (const char letter : text) tokens.push_back(static_cast<td::Token>(letters.find(letter)));
  return tokens;
}

/// Keeps what each call made, so that `serve` goes on at the call that failed.
struct Request {
  void serve() {
    if (!config) config = td::Config::parse(json, td::Dialect::llama_cpp, {}, td::RequestLimits{});
    if (!sampler) sampler.emplace(td::make_sampler(*config, vocabulary, encode));
    if (sampler->history().size() == 0) sampler->prompt(encode("abab"));
    if (tokens().back() == vocabulary.stop_ids()[0]) return;
    td::generate(support::ToyModel{letters.size() + 1}, *sampler, vocabulary,
                 {.max_tokens = config->max_tokens - sampler->history().output_size(),
                  .stop_strings = config->stop,
                  .logprobs = config->logprob_request()});
  }

  [[nodiscard]] Tokens tokens() const {
    const std::span<const td::Token> all = sampler->history().last(td::unlimited);
    return {all.begin(), all.end()};
  }

  std::string_view json;
  td::Vocabulary vocabulary = new_vocabulary();
  std::optional<td::Config> config{};
  std::optional<td::AnySampler> sampler{};
};

TEST_CASE("a request that ran out of memory gives the same tokens when it goes on", "[heavy]") {
  const std::string own =
      GENERATE(R"("mirostat":2)", R"("grammar":"root ::= \"[\" root \"]\" | [ab]{9}")",
               R"("json_schema":{"type":"array","items":{"enum":["ab",10,true]},"minItems":3})");
  const std::string json = R"({"seed":5,"n_predict":8,"n_probs":2,"stop":["never","nor this"],
      "repeat_penalty":1.2,"dry_multiplier":0.8,"dry_sequence_breakers":[":"],
      "xtc_probability":0.5,"logit_bias":[[8,0.5],["a",1.0]],)" +
                           own + "}";
  INFO(own);
  Request unharmed{json};
  unharmed.serve();
  REQUIRE(unharmed.sampler->history().output_size() > 4);

  for (std::size_t index = 0;; ++index) {
    INFO("allocation " << index);
    Request request{json};
    if (!support::fails_at_allocation(index, [&request] { request.serve(); })) {
      CHECK(index > 100);
      break;
    }
    request.serve();
    REQUIRE(request.tokens() == unharmed.tokens());
  }
}

TEST_CASE("a stop scanner that ran out of memory is as it was") {
  const std::string stop = std::string(30, 'a') + "\xC3\xA9";
  const std::string start = std::string(30, 'b') + std::string(20, 'a');
  const std::string middle = std::string(40, 'a') + "\xC3";
  for (std::size_t index = 0;; ++index) {
    td::StopScanner scanner{{stop}};
    std::string text = scanner.push(start);
    std::string released;
    if (!support::fails_at_allocation(index, [&] { released = scanner.push(middle); })) {
      CHECK(index > 1);
      break;
    }
    text += scanner.push(middle);
    text += scanner.push("\xA9");
    CHECK(text == std::string(30, 'b') + std::string(30, 'a'));
    CHECK(scanner.stopped());
  }
}

}  // namespace request_failure
