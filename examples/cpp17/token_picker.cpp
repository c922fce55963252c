#include "token_picker.hpp"

#include <span>
#include <tokendraw/tokendraw.hpp>
#include <utility>

namespace td = tokendraw;

namespace {

using Sampler = td::Sampler<td::Pipeline<td::RepetitionPenalty, td::Temperature, td::TopP>>;

template <class Value>
bool failed(const td::Result<Value>& result, std::string& error) {
  if (!result) error = result.error().what();
  return !result;
}

class Picker : public TokenPicker {
 public:
  explicit Picker(Sampler sampler) : sampler_{std::move(sampler)} {}

  std::optional<std::int32_t> pick(const float* logits, std::size_t size,
                                   std::string& error) override {
    const td::Result<td::Token> token = sampler_.try_sample(std::span{logits, size});
    if (failed(token, error)) return std::nullopt;
    return *token;
  }

 private:
  Sampler sampler_;
};

}  // namespace

std::unique_ptr<TokenPicker> TokenPicker::make(const PickerSettings& settings,
                                               const std::vector<std::int32_t>& prompt,
                                               std::string& error) {
  const auto penalty = td::try_make<td::RepetitionPenalty>(settings.repetition_penalty);
  const auto temperature = td::try_make<td::Temperature>(settings.temperature);
  const auto top_p = td::try_make<td::TopP>(settings.top_p);
  if (failed(penalty, error) || failed(temperature, error) || failed(top_p, error)) return nullptr;
  Sampler sampler{td::Pipeline{*penalty, *temperature, *top_p}, td::Philox{settings.seed}};
  if (failed(sampler.try_prompt(prompt), error)) return nullptr;
  return std::make_unique<Picker>(std::move(sampler));
}
