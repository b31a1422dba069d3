// naga's own options, in the form of ../spirv_cross/flags.h and under the names that naga gives them.
#pragma once

#define POLICY_ROW FORM_CHOICE, .fields = "Unchecked|Restrict|ReadZeroSkipWrite" // in the order of BoundsPolicy
// clang-format off
#define NAGA_OPTIONS(X) \
    X(INDEX_POLICY, 0, "--index-bounds-check-policy", POLICY_ROW) \
    X(BUFFER_POLICY, 0, "--buffer-bounds-check-policy", POLICY_ROW) \
    X(IMAGE_POLICY, 0, "--image-load-bounds-check-policy", POLICY_ROW) \
    X(ZERO_WORKGROUP_MEMORY, 0, "--zero-initialize-workgroup-memory", FORM_SWITCH) \
    X(BOUND_LOOPS, 0, "--force-loop-bounding", FORM_SWITCH, EXECUTED) \
    X(CHECK_DIVISION, 0, "--emit-int-div-checks", FORM_SWITCH)
// clang-format on
