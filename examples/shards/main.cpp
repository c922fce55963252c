// A row of logits that is split among three devices. Each sends one winner in place of its slice,
// and the best of those is the token that the whole row would give.

#include <cmath>
#include <cstddef>
#include <iostream>
#include <tokendraw/tokendraw.hpp>
#include <vector>

namespace td = tokendraw;

namespace {

constexpr td::Count slice_size = 10'000;
constexpr td::Count vocabulary = 3 * slice_size;

/// Stands in for a model's forward pass, for `size` ids from `offset` on.
std::vector<float> forward(td::Count offset, td::Count size, int step) {
  std::vector<float> logits;
  for (td::Count id = offset; id < offset + size; ++id)
    logits.push_back(5 * std::sin(static_cast<float>(id * (step + 1))));
  return logits;
}

struct Device {
  td::Count offset;
  td::AnySampler sampler;  ///< Each has a copy, and all accept the same tokens.
  td::Shard shard{offset, slice_size, vocabulary};
};

}  // namespace

int main() {
  td::AnySampler whole{td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8}},
                       td::Philox{42}};
  whole.set_draw_rule(td::DrawRule::race);
  std::vector<Device> devices{{0, whole}, {slice_size, whole}, {2 * slice_size, whole}};

  for (int step = 0; step < 8; ++step) {
    std::vector<td::ShardWinner> winners;  // What an engine would gather.
    winners.reserve(devices.size());
    for (auto& [offset, sampler, shard] : devices)
      winners.push_back(shard.winner(sampler, forward(offset, slice_size, step)));
    const td::Token token = td::best_of(winners);
    for (Device& device : devices) device.sampler.accept(token);

    const td::Token expected = whole.sample(forward(0, vocabulary, step));
    std::cout << "the shards draw " << token << ", and the whole row " << expected << '\n';
    if (token != expected) return 1;
  }
}
