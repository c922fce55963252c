// Built twice with different -march flags, once with WITH_MAIN, and linked into one program. Each
// half must get its own kernels, and a sampler must work in the other half.

#include <cstdio>
#include <vector>

#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

td::AnySampler wide_sampler();

namespace {

auto stages() { return td::Pipeline{td::Temperature{0.8}, td::TopP{0.9}}; }

}  // namespace

#ifdef WITH_MAIN
int main() {
  td::AnySampler narrow{stages(), td::Philox{7}};
  td::AnySampler wide = wide_sampler();
  std::vector<float> row(3000);
  for (std::size_t id = 0; id < row.size(); ++id)
    row[id] = static_cast<float>(id * id % 1009) / 100;
  for (int step = 0; step < 50; ++step) {
    if (narrow.sample(row) != wide.sample(row)) return 1;
  }
  std::printf("%s %s\n", narrow.kernels().name.data(), wide.kernels().name.data());
}
#else
td::AnySampler wide_sampler() { return {stages(), td::Philox{7}}; }
#endif
