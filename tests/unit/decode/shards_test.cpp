// What docs/sparse-logits.md says of a sparse list of the top k.

#include "support/rows.hpp"
#include "unit/decode/common.hpp"

TEST_CASE("the top k gives the whole row's token, or says that it cannot") {
  struct Case {
    Stages stages;
    bool exact;
  };
  const Case cases[] = {
      {{td::Greedy{}}, true},
      {{td::TopK{40}, td::Temperature{1.5}, td::Typical{0.9}}, true},
      {{td::MinP{0.02}, td::Temperature{2}}, true},
      {{td::TopP{0.8}, td::Temperature{2}}, true},
      {{td::RepetitionPenalty{3}, td::TopK{38}}, true},
      {{td::TopK{41}}, false},
      {{td::MinP{1e-6}}, false},
      {{td::TopP{0.999}}, false},
      {{td::Typical{0.5}}, false},
      {{td::TopNSigma{1}}, false},
  };
  const Row row = support::zipf_row(2000, 1.6, 3);
  Tokens ids = td::testing::ReferenceRow{row}.ranked();
  ids.resize(40);
  Row listed;
  for (const td::Token id : ids) listed.push_back(row[static_cast<std::size_t>(id)]);
  const td::Logits sparse = td::Logits::sparse(ids, listed, td::log_sum_exp(row));

  for (const Case& each : cases) {
    td::AnySampler whole = sampler_of(each.stages);
    whole.prompt({ids[0], ids[5]});
    td::AnySampler partial = whole;
    CAPTURE(whole.describe());
    if (!each.exact) check_failure(partial.try_draw(sparse), td::ErrorCode::truncated_list, "list");
    for (int draw = 0; each.exact && draw < 50; ++draw)
      REQUIRE(partial.draw(sparse) == whole.draw(row));
  }
}
