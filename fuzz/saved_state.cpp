// The input is laid over a good saved state, whose checksum is then mended so that the readers
// behind it are reached. A refusal changes nothing; an accepted state can run and be saved again.
#include <cstdint>
#include <cstdlib>

#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::vector<float> row{0.5F, 2, -1, 2, 0, 1.5F, -3, 1};
  td::Sampler sampler{td::Pipeline{td::RepetitionPenalty{1.2, 4}, td::FrequencyPenalty{0.1},
                                   td::Dry{}, td::Mirostat2{3}, td::AdaptiveP{0.4}},
                      td::Philox{1}};
  sampler.prompt({1, 2, 1});
  for (int step = 0; step < 3; ++step) sampler.sample(row);
  const std::vector<std::byte> good = sampler.save();

  const auto input = std::as_bytes(std::span{data, size});
  std::vector<std::byte> bytes(good.begin(), good.end() - 8);
  bytes.resize(std::max(bytes.size(), size));
  for (std::size_t at = 0; at < size; ++at) bytes[at] ^= input[at];
  const std::uint64_t checksum = td::detail::digest_of(bytes);
  for (int shift = 0; shift < 64; shift += 8)
    bytes.push_back(static_cast<std::byte>(checksum >> shift));

  if (!sampler.try_restore(bytes)) {
    require(sampler.save() == good);
    return 0;
  }
  auto twin = sampler;
  twin.restore(sampler.save());
  for (int step = 0; step < 3; ++step) {
    const auto token = sampler.try_sample(row);
    const auto same = twin.try_sample(row);
    require(token ? same && *same == *token && *token >= 0 && *token < 8 : !same);
  }
  sampler.rollback(std::min<td::Count>(sampler.history().undoable(), 5));
  twin.restore(sampler.save());
  return 0;
}
