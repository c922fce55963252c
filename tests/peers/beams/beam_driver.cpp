// Beam searches on rows from another process; check_beams.py is the other side.
//
// In:  "VOCABULARY WIDTH MAX_TOKENS LENGTH_PENALTY EARLY_STOPPING REPETITION_PENALTY", the stop ids
//      and the prompt, each list after its length; a newline; then float32 rows as they are needed.
// Out: after each step a line of "PARENT TOKEN" pairs; after the last a line of results, each as
//      "SCORE TOKEN... ;".

#include <iomanip>
#include <iostream>
#include <vector>

#include "tokendraw/decode/beam_search.hpp"
#include "tokendraw/stages/repetition_penalty.hpp"

namespace td = tokendraw;

namespace {

std::vector<td::Token> read_tokens() {
  std::size_t count = 0;
  std::cin >> count;
  std::vector<td::Token> tokens(count);
  for (td::Token& token : tokens) std::cin >> token;
  return tokens;
}

void search_once(std::size_t vocabulary) {
  td::BeamOptions options;
  int early = 0;
  double penalty = 1;
  std::cin >> options.width >> options.max_tokens >> options.length_penalty >> early >> penalty;
  options.early_stopping = static_cast<td::EarlyStopping>(early);
  options.stop_ids = read_tokens();
  td::BeamSearch search{td::RepetitionPenalty{penalty}, options};
  search.prompt(read_tokens());
  std::cin.ignore();
  while (!search.done()) {
    std::vector rows(static_cast<std::size_t>(search.live()), std::vector<float>(vocabulary));
    for (std::vector<float>& row : rows)
      std::cin.read(reinterpret_cast<char*>(row.data()), std::ssize(row) * 4);
    if (!std::cin) return;
    for (const auto [parent, token] : search.step(rows)) std::cout << parent << ' ' << token << ' ';
    std::cout << std::endl;
  }
  for (const td::BeamResult& result : search.results()) {
    std::cout << std::setprecision(17) << result.score;
    for (const td::Token token : result.tokens) std::cout << ' ' << token;
    std::cout << ';';
  }
  std::cout << std::endl;
}

}  // namespace

int main() {
  for (std::size_t vocabulary = 0; std::cin >> vocabulary;) search_once(vocabulary);
}
