// Any text gives an error, or logits with a label each or none, which read back from plain text.
#include <cstdint>
#include <cstdlib>

#include "common/lab/row.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto row = lab::parse_row({reinterpret_cast<const char*>(data), size});
  if (!row) return 0;
  if (row->logits.empty() || row->logits.size() > size) std::abort();
  if (!row->labels.empty() && row->labels.size() != row->logits.size()) std::abort();

  std::string plain;
  for (const float logit : row->logits) plain += tokendraw::detail::concat(double{logit}, "\n");
  const std::vector<float> again = lab::parse_row(plain).value().logits;
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  if (!std::equal(again.begin(), again.end(), row->logits.begin(), row->logits.end(), same))
    std::abort();
  return 0;
}
