#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/rules/choice_machine.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_choice(std::vector<std::string> labels,
                                                          const GrammarLimits& limits) {
  using detail::make_error;
  if (labels.empty()) return make_error(ErrorCode::unsatisfiable, "choice: there are no labels");
  if (const Status status = detail::check_limits(limits); !status) return status.error();
  if (std::ssize(labels) > limits.labels) {
    return make_error(ErrorCode::limit_exceeded, "choice: there are ", labels.size(),
                      " labels; the limit is ", limits.labels);
  }
  std::size_t bytes = 0;
  for (const std::string& label : labels) bytes += label.size();
  if (std::cmp_greater(bytes, limits.source_bytes)) {
    return make_error(ErrorCode::limit_exceeded, "choice: the labels have ", bytes,
                      " bytes; the limit is ", limits.source_bytes);
  }
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (detail::is_valid_utf8(labels[at])) continue;
    return make_error(ErrorCode::syntax, "choice: label ", at, " is not UTF-8 at byte ",
                      detail::valid_utf8_prefix(labels[at]));
  }
  auto language = std::make_shared<detail::ChoiceLanguage>(std::move(labels));
  if (const Status status = language->set_limits(limits, bytes); !status) return status.error();
  return detail::GrammarAccess::make(std::move(language));
}

}  // namespace tokendraw
