#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps the k top-ranked tokens.
class TopK {
 public:
  static constexpr std::string_view name = "top_k";

  static Status check(Count k, Ties /*ties*/ = {}) { return detail::check_count(name, k, 1); }

  explicit TopK(Count k, Ties ties = Ties::lower_id) : k_{k}, ties_{ties} { check(k).value(); }

  void apply(Candidates& candidates) const { candidates.keep_top(k_, ties_); }

  void describe(Description& out) const {
    out.add("k", k_);
    detail::describe_cut(out, {.ties = ties_});
  }

 private:
  Count k_;
  Ties ties_;
};

}  // namespace tokendraw
