#pragma once

// For tests, ours and yours: a plain float64 reference of each stage, and goodness-of-fit checks.

#include "tokendraw/testing/goodness_of_fit.hpp"
#include "tokendraw/testing/reference_cuts.hpp"
#include "tokendraw/testing/reference_edits.hpp"
#include "tokendraw/testing/reference_masks.hpp"
#include "tokendraw/testing/reference_row.hpp"
