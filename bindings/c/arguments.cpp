#include "arguments.hpp"

#include <optional>

namespace tokendraw::detail::c {
namespace {

Logits logits_of(const void* values, const tokendraw_row& row) {
  constexpr std::array formats{Format::f32, Format::f16, Format::bf16};
  const Format format = enumerator(row.format, formats, "row->format");
  if (format == Format::f32)
    return array_of(static_cast<const float*>(values), row.count, "row->logits");
  const auto bits = array_of(static_cast<const std::uint16_t*>(values), row.count, "row->logits");
  return format == Format::f16 ? Logits::f16(bits) : Logits::bf16(bits);
}

}  // namespace

RowArguments row_of(const tokendraw_row* given) {
  const tokendraw_row& row = sized(given, "row");
  // The library takes an empty mask for none, which would allow every token.
  if (row.mask != nullptr && row.mask_words == 0)
    throw Refusal{TOKENDRAW_BAD_INPUT, "row->mask is given, but row->mask_words is 0"};
  if (row.log_sum_exp != nullptr && row.ids == nullptr)
    throw Refusal{TOKENDRAW_BAD_INPUT, "row->log_sum_exp is given, but row->ids is null"};

  RowArguments step{logits_of(row.logits, row),
                    {.mask = array_of(row.mask, row.mask_words, "row->mask")}};
  if (row.guidance != nullptr) step.inputs.guidance = logits_of(row.guidance, row);
  if (row.ids != nullptr) {
    const auto total = row.log_sum_exp != nullptr ? std::optional{*row.log_sum_exp} : std::nullopt;
    step.logits = Logits::sparse(array_of(row.ids, row.count, "row->ids"), step.logits, total);
  }
  return step;
}

Encode encode_of(tokendraw_encode encode, void* context) {
  if (encode == nullptr) return {};
  return [encode, context](std::string_view view) {
    const std::string text{view};  // Many tokenizers want a zero byte at the end.
    std::vector<Token> tokens(text.size() + 1);
    for (int attempt = 0; attempt < 2; ++attempt) {
      const Count capacity = std::ssize(tokens);
      const Count count = encode(context, text.c_str(), text.size(), tokens.data(), tokens.size());
      if (count < 0) break;
      tokens.resize(static_cast<std::size_t>(count));
      if (count <= capacity) return tokens;
    }
    throw Refusal{TOKENDRAW_ENCODE_FAILED, "encode failed on \"", text, "\""};
  };
}

}  // namespace tokendraw::detail::c
