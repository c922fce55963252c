// The README's program.

#include <cstdio>
#include <tokendraw/tokendraw.hpp>
#include <vector>
namespace td = tokendraw;

int main() {
  td::Sampler sampler{td::Pipeline{td::Temperature{0.8}, td::TopK{40}, td::TopP{0.95}},
                      td::Philox{42}};
  const std::vector<float> logits{4.1F, 3.6F, 3.2F, 2.6F, 2.3F};
  for (int step = 0; step < 8; ++step) std::printf("%d ", sampler.sample(logits));
}
