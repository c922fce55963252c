// The first byte picks a sampler. The rest is laid over its saved state, whose checksum is then
// mended so that the readers behind it are reached. A refusal changes nothing; an accepted state
// can run and be saved again.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

#include "grammar_properties.hpp"
#include "support/checksum.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/tokendraw.hpp"

namespace {

namespace td = tokendraw;
using fuzz::require;

/// With a short rollback depth, a grammar saves its state in place of the tokens.
td::AnySampler after(const td::Matcher& start, std::string_view text, td::Count depth) {
  td::AnySampler sampler{td::GrammarMask{start}, td::Philox{1}};
  sampler.limit({.rollback_depth = depth, .history = depth});
  for (const char byte : text) sampler.accept(fuzz::first_byte_token + byte);
  return sampler;
}

std::vector<td::AnySampler> make_samplers(const td::Vocabulary& vocabulary, const td::Logits& row) {
  const td::Pipeline stages{td::RepetitionPenalty{1.2, 4}, td::FrequencyPenalty{0.1}, td::Dry{},
                            td::Mirostat2{3}, td::AdaptiveP{0.4}};
  std::vector<td::AnySampler> all{{stages, td::Philox{1}}, {stages, std::minstd_rand{1}}};
  for (td::AnySampler& sampler : all) {
    sampler.prompt({1, 2, 1});
    for (int step = 0; step < 3; ++step) sampler.sample(row);
  }
  const auto regex = td::Grammar::regex("(ab|a{2,30})+c[0-9]*", fuzz::small_limits);
  const auto nested =
      td::Grammar::gbnf(R"g(root ::= [a]* | "(" root ")" root)g", fuzz::small_limits);
  const auto schema = td::Grammar::json_schema(
      R"({"items": {"properties": {"a": {"pattern": "^b+$"}, "n": {"maximum": 500}}}})");
  const td::Phases phases{.reasoning = td::Reasoning{.max_tokens = 20}, .triggers = {"go"}};
  for (const td::Count depth : {td::Count{1}, td::unlimited}) {
    all.push_back(after({regex, vocabulary}, "ababaaaaa", depth));
    all.push_back(after({nested, vocabulary, td::FinishWithin{20}}, "(()((aa", depth));
    all.push_back(after({regex, vocabulary, phases}, "<think>so</think>g", depth));
    all.push_back(after({schema, vocabulary}, R"([{"n":12,"x":[1],"a":"bb)", depth));
    all.push_back(after({schema, vocabulary, td::FinishWithin{24}}, R"([{"a":"b","n":4)", depth));
  }
  return all;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const td::Vocabulary vocabulary = fuzz::make_vocabulary();
  static const std::vector<float> row(static_cast<std::size_t>(vocabulary.size()), 0.5F);
  static const std::vector<td::AnySampler> samplers = make_samplers(vocabulary, row);
  if (size == 0) return 0;
  td::AnySampler sampler = samplers[data[0] % samplers.size()];
  const std::vector<std::byte> good = sampler.save();

  const auto input = std::as_bytes(std::span{data, size}).subspan(1);
  constexpr std::size_t frame = 24;  // The magic, the version and the pipeline's digest.
  std::vector<std::byte> bytes(good.begin(), good.end() - 8);
  bytes.resize(std::max(bytes.size(), frame + input.size()));
  for (std::size_t at = 0; at < input.size(); ++at) bytes[frame + at] ^= input[at];
  support::append_checksum(bytes);

  if (!sampler.try_restore(bytes)) {
    require(sampler.save() == good);
    require(bytes != good);
    return 0;
  }
  auto twin = sampler;
  twin.restore(sampler.save());
  for (int step = 0; step < 3; ++step) {
    const auto token = sampler.try_sample(row);
    const auto same = twin.try_sample(row);
    require(token ? same && *same == *token && vocabulary.contains(*token) : !same);
  }
  sampler.rollback(std::min<td::Count>(sampler.history().undoable(), 5));
  twin.restore(sampler.save());
  return 0;
}
