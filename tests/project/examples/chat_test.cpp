#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "chat/engine.hpp"
#include "support/real_model.hpp"
#include "tokendraw/decode.hpp"

namespace chat {

TEST_CASE("the chat example reorders its KV cache as the beams' links say", "[.model]") {
  Engine engine{{.path = support::model_path(), .threads = 1, .context = 256, .beams = 3}};
  const std::vector<td::Token> prompt = engine.tokenize("Once upon a time");
  td::BeamSearch search{td::Pipeline{}, {.width = 3, .max_tokens = 8}};
  engine.run(search, prompt);
  const td::Sampler scorer{td::Pipeline{}, td::Philox{1}};
  for (const td::BeamResult& result : search.results()) {
    std::vector<td::Token> tokens = prompt;
    double logprob = 0;
    for (const td::Token token : result.tokens) {
      logprob += scorer.logprob(engine(tokens), token);
      tokens.push_back(token);
    }
    // Quantised kernels round differently for each shape of batch.
    CHECK(std::abs(logprob - result.logprob) < 0.3);
  }
  CHECK(search.results().size() == 3);
}

}  // namespace chat
