// A tiny model tells a story at several temperatures, and a penalty breaks its greedy loop.

#include <iostream>
#include <string>
#include <string_view>
#include <tokendraw/tokendraw.hpp>
#include <utility>

#include "bigram_model.hpp"
#include "story.hpp"

namespace td = tokendraw;

namespace {

void tell(const demo::BigramModel& model, std::string_view title, const td::AnyStage& stages) {
  td::Sampler sampler{stages, td::Philox{7}};
  td::Token token = model.token("once");
  sampler.prompt({token});

  std::cout << '\n' << title << '\n';
  std::string line = "  once";
  for (int step = 0; step < 45; ++step) {
    token = sampler.sample(model.logits(token));
    const std::string& word = model.word(token);
    if (word != "." && word != ",") {
      if (line.size() + word.size() > 76) std::cout << std::exchange(line, " ") << '\n';
      line += ' ';
    }
    line += word;
  }
  std::cout << line << " ...\n";
}

}  // namespace

int main() {
  const demo::BigramModel model{demo::story};
  std::cout << "A word-bigram model of one short story, sampled with the "
            << td::default_kernels().name << " kernels.\n";
  tell(model, "Temperature 0 takes the likeliest word, and falls into a loop:", td::Temperature{0});
  tell(model, "Temperature 0.7 stays close to the story:", td::Temperature{0.7});
  tell(model, "Temperature 1.2 wanders:", td::Temperature{1.2});
  tell(model, "Temperature 2.5 loses the thread:", td::Temperature{2.5});
  tell(model, "Temperature 0 after a repetition penalty, which breaks the loop:",
       td::Pipeline{td::RepetitionPenalty{2.5}, td::Greedy{}});
}
