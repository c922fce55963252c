// Goes from a request to text.

#include <span>
#include <string>
#include <string_view>
#include <tokendraw/decode.hpp>
#include <tokendraw/request.hpp>
#include <vector>
namespace td = tokendraw;

std::vector<float> run_model(std::span<const td::Token> tokens);

std::string reply_to(std::string_view body, const td::Vocabulary& vocabulary) {
  const td::Config config = td::Config::parse(body, td::Dialect::openai);
  td::AnySampler sampler = td::make_sampler(config, vocabulary);
  return td::generate(run_model, sampler, vocabulary, {.max_tokens = config.max_tokens}).text;
}
