// Walks at random through replies, for check_walks.py.
//
// Each line of input has "model" (native settings), "request" (OpenAI's), "special" and "pieces"
// (tokens beside the bytes). Each line of output is the completion, or an error.

#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "support/replies.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace {

namespace td = tokendraw;
using support::texts_of;
using td::detail::Json;

std::string walk(const Json& job) {
  const td::Vocabulary vocabulary =
      support::chat_vocabulary(texts_of(*job.find("special")), texts_of(*job.find("pieces")));
  const td::Config config = td::Config::parse(write_json(*job.find("request")), td::Dialect::openai,
                                              td::Config::parse(write_json(*job.find("model"))));
  std::vector<td::Reply> samples =
      td::fork_samples(td::Responder{vocabulary}.start(config), config.n);
  // Tokens of several bytes are likelier, so that the walks get somewhere.
  std::vector<float> row(static_cast<std::size_t>(vocabulary.size()), 2);
  std::fill_n(row.begin(), 256, 0);
  for (td::Reply& reply : samples) {
    while (!reply.finish_reason()) reply.step(row);
  }
  return td::openai_completion({}, samples);
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << walk(td::detail::parse_json(line).value()) << '\n';
    } catch (const td::Error& error) {
      std::cout << td::openai_error(error) << '\n';
    }
  }
}
