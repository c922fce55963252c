// Requests that could stall a server. Under the default `RequestLimits`, each is served or refused
// within 1 s of CPU and 256 MB.

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/caps.hpp"
#include "support/toy_model.hpp"
#include "tokendraw/decode.hpp"
#include "tokendraw/request.hpp"
#include "tokendraw/sampler/batch.hpp"

namespace {

namespace td = tokendraw;
using td::Dialect;

constexpr td::Token width = 128'000;

/// A different word for each number, of at least `size` letters.
std::string word(std::size_t number, std::size_t size = 1) {
  std::string text;
  for (; number != 0 || text.size() < size; number /= 26)
    text += static_cast<char>('a' + number % 26);
  return text;
}

std::string joined(std::size_t count, std::string_view separator,
                   const std::function<std::string(std::size_t)>& item) {
  std::string text = item(0);
  for (std::size_t at = 1; at < count; ++at) text.append(separator).append(item(at));
  return text;
}

std::string words(std::size_t count, std::size_t size = 1) {
  return "[" + joined(count, ",", [=](std::size_t at) { return '"' + word(at, size) + '"'; }) + "]";
}

/// What a server has before any request: a vocabulary of bytes, numbers and words, and a row.
struct Server {
  Server() { td::index_vocabulary(vocabulary); }

  static td::Vocabulary make_vocabulary() {
    std::vector<std::string> tokens;
    tokens.reserve(width);
    for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
    for (int number = 10; number < 1000; ++number) tokens.push_back(std::to_string(number));
    std::mt19937 random{1};
    while (tokens.size() < width - 1) tokens.push_back(word(random() >> (random() % 24), 2));
    tokens.emplace_back();
    return td::Vocabulary{tokens, {width - 1}};
  }

  /// Four tokens of the first sample, and one of each other.
  void serve(const td::Config& config) const {
    const td::Encode encode = [](std::string_view text) {
      return std::vector<td::Token>(text.begin(), text.end());
    };
    std::vector<td::AnySampler> samples =
        td::fork_samples(td::make_sampler(config, vocabulary, encode), config.n);
    generate(samples[0], config);
    td::Workspace workspace;
    for (std::size_t at = 1; at < samples.size(); ++at)
      static_cast<void>(samples[at].sample(row, {.workspace = &workspace}));
  }

  void serve_within(const td::Config& config, td::FinishWithin budget) const {
    const td::Matcher matcher{td::make_grammar(config).value(), vocabulary, budget};
    td::AnySampler sampler{td::AnyStage{td::GrammarMask{matcher}}, config.generator()};
    generate(sampler, config);
  }

  void generate(td::AnySampler& sampler, const td::Config& config) const {
    td::generate([this](std::span<const td::Token>) { return td::Logits{row}; }, sampler,
                 vocabulary, {.max_tokens = 4, .stop_strings = config.stop});
  }

  td::Vocabulary vocabulary = make_vocabulary();
  std::vector<float> row = support::ToyModel{width}({});
};

enum Outcome { served, refused, failed };

/// Serves the request in a new process, whose CPU clock starts at 0: the cap is then exactly 1 s.
Outcome outcome_of(const std::string& json, Dialect dialect, td::Count budget = 0) {
  static const Server server;
  const auto serve = [&]() noexcept {
    const support::Caps caps{256, 0};
    try {
      const td::Config config = td::Config::parse(json, dialect, td::Config{.seed = 1},
                                                  td::RequestLimits{.row_width = width});
      budget == 0 ? server.serve(config) : server.serve_within(config, td::FinishWithin{budget});
      return served;
    } catch (const td::Error& error) {
      if (error.code() == td::ErrorCode::limit_exceeded) return refused;
      std::fprintf(stderr, "%s\n", error.what());
      return failed;
    }
  };
  const pid_t child = fork();
  if (child == 0) std::_Exit(serve());
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE(WIFEXITED(status));
  return static_cast<Outcome>(WEXITSTATUS(status));
}

}  // namespace

TEST_CASE("many samples of a request with many biases", "[heavy]") {
  const std::string biases =
      joined(10'000, ",", [](std::size_t id) { return '"' + std::to_string(id) + "\":1"; });
  CHECK(outcome_of(R"({"n":65536,"logit_bias":{)" + biases + "}}", Dialect::vllm) == refused);
  CHECK(outcome_of(R"({"n":128,"logit_bias":{)" + biases + "}}", Dialect::vllm) == served);
}

TEST_CASE("many DRY stages with many breakers", "[heavy]") {
  const auto request = [](std::size_t stages, std::size_t breakers) {
    return R"({"dry_multiplier":1,"samplers":[)" +
           joined(stages, ",", [](std::size_t) { return "\"dry\""; }) +
           R"(],"dry_sequence_breakers":)" + words(breakers, 8) + "}";
  };
  CHECK(outcome_of(request(25, 100), Dialect::llama_cpp) == refused);
  CHECK(outcome_of(request(4, 32), Dialect::llama_cpp) == served);
}

TEST_CASE("many stop strings", "[heavy]") {
  CHECK(outcome_of(R"({"stop":)" + words(999'990) + "}", Dialect::vllm) == refused);
  CHECK(outcome_of(R"({"stop":)" + words(8192, 8) + "}", Dialect::vllm) == served);
}

TEST_CASE("many bad words, and biases given as text", "[heavy]") {
  const auto bias = [](std::size_t bytes) {
    return R"({"logit_bias":[[")" + std::string(bytes, 'a') + R"(",0.001]]})";
  };
  CHECK(outcome_of(R"({"bad_words":)" + words(999'990) + "}", Dialect::vllm) == refused);
  CHECK(outcome_of(R"({"bad_words":)" + words(8192, 4) + "}", Dialect::vllm) == served);
  CHECK(outcome_of(bias(5'000'000), Dialect::llama_cpp) == refused);
  CHECK(outcome_of(bias(32'768), Dialect::llama_cpp) == served);
}

// Where either outcome will do, the caps are the test.

TEST_CASE("a regex of many alternatives", "[heavy]") {
  const auto request = [](std::size_t count) {
    return R"({"regex":")" + joined(count, "|", [](std::size_t at) { return word(at); }) + "\"}";
  };
  CHECK(outcome_of(request(400'000), Dialect::native) == refused);
  CHECK(outcome_of(request(100'000), Dialect::native) != failed);
  CHECK(outcome_of(request(2000), Dialect::native) == served);
}

TEST_CASE("a long chain of GBNF rules", "[heavy]") {
  const auto request = [](std::size_t count) {
    const auto rule = [](std::size_t at) {
      return "r" + word(at, 4) + " ::= [a-z] r" + word(at + 1, 4) + "?\\n";
    };
    return R"({"grammar":"root ::= raaaa\n)" + joined(count, "", rule) + "r" + word(count, 4) +
           R"( ::= [.]"})";
  };
  CHECK(outcome_of(request(90'000), Dialect::native) == refused);
  CHECK(outcome_of(request(20'000), Dialect::native) != failed);
  CHECK(outcome_of(request(200), Dialect::native) == served);
}

TEST_CASE("a long comment before a costly pattern", "[heavy]") {
  const auto request = [](std::size_t comment) {
    return R"({"grammar":"#)" + std::string(comment, 'x') +
           R"(\nroot ::= ([a-z]* [a-m] [a-z]{0,900} [n-z]){1,900} [.]"})";
  };
  CHECK(outcome_of(request(4'000'000), Dialect::native) == refused);
  CHECK(outcome_of(request(500'000), Dialect::native) == outcome_of(request(0), Dialect::native));
  CHECK(outcome_of(request(0), Dialect::native) != failed);
}

TEST_CASE("a large enum under a budget", "[heavy]") {
  const auto request = [](std::size_t count) {
    return R"({"json_schema":{"enum":[)" +
           joined(count, ",", [](std::size_t at) { return std::to_string(at * 7919); }) + "]}}";
  };
  CHECK(outcome_of(request(10'000), Dialect::native, 3) != failed);
  CHECK(outcome_of(request(100), Dialect::native, 3) == served);
}
