#include <iostream>
#include <string>
#include <tokendraw/tokendraw.hpp>
#include <vector>

// It needs the other dependency, which must be found too.
#include <tokendraw/json/parse.hpp>

#ifdef TOKENDRAW_COMPILED
std::string constrained_text();
#endif

int main() {
#ifdef TOKENDRAW_COMPILED
  if (constrained_text() != "7") return 1;
#endif
  namespace td = tokendraw;
  td::Sampler sampler{td::Pipeline{td::Temperature{0.8}, td::TopK{40}}, td::Philox{42}};
  const std::vector<float> logits{0, 1, 2};
  const td::Token first = sampler.sample(logits);
  const td::Token second = sampler.sample(logits);
  std::cout << sampler.kernels().name << '\n';
  return first == 2 && second == 1 ? 0 : 1;  // as NumPy draws
}
