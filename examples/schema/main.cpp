// Steps through {name: string, age: integer}, and shows which of the model's favourite tokens the
// mask vetoes. A script stands in for the model: it would rather chat than write JSON.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "tokendraw/grammar.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

constexpr const char* schema = R"({
  "type": "object",
  "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}},
  "required": ["name", "age"],
  "additionalProperties": false
})";

/// The three tokens that the model likes best at each step, best first.
constexpr std::array<std::array<const char*, 3>, 12> favourites{{
    {"Sure", "```", "{\""},
    {"person", "name", "age"},
    {"\":", "_of", "\","},
    {" Ada", " \"", " 36"},
    {"Ada", "Sure", "\","},
    {"\"}", "\",", " Ada"},
    {" \"", "}", "age"},
    {"name", "born", "age"},
    {"\":", "_of", "\"}"},
    {" \"", " thirty", " 36"},
    {" years", "<end>", "}"},
    {" Hope", "<end>", "```"},
}};

}  // namespace

int main() {
  std::vector<std::string> tokens{"<end>"};
  const auto id_of = [&tokens](const char* text) {
    const auto id = std::find(tokens.begin(), tokens.end(), text) - tokens.begin();
    if (id == std::ssize(tokens)) tokens.emplace_back(text);
    return static_cast<std::size_t>(id);
  };
  for (const auto& step : favourites) std::for_each(step.begin(), step.end(), id_of);

  const td::Vocabulary vocabulary{tokens, {0}};
  const td::Matcher start{td::Grammar::json_schema(schema), vocabulary};
  td::Sampler sampler{td::Pipeline{td::GrammarMask{start}, td::Greedy{}}, td::Philox{1}};

  std::string text;
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary.mask_words()));
  for (const auto& step : favourites) {
    sampler.find<td::GrammarMask>()->matcher().fill_mask(mask);
    std::vector<float> logits(tokens.size(), 0);
    for (std::size_t rank = 0; rank < step.size(); ++rank) {
      logits[id_of(step[rank])] = static_cast<float>(step.size() - rank);
    }
    const auto drawn = static_cast<std::size_t>(sampler.sample(logits));

    std::cout << std::left << std::setw(28) << text;
    for (const char* favourite : step) {
      const std::size_t id = id_of(favourite);
      const bool is_legal = (mask[id / 32] >> (id % 32) & 1U) != 0;
      const char* fate = id == drawn ? "] drawn" : is_legal ? "] legal" : "] vetoed";
      std::cout << std::setw(18) << '[' + tokens[id] + fate;
    }
    std::cout << '\n';
    if (drawn != 0) text += tokens[drawn];
  }
  std::cout << "result: " << text << '\n';
}
