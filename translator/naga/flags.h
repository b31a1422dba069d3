// naga's own options, in the form of ../spirv_cross/flags.h and under the names that naga gives them.
#pragma once

#define POLICY_ROW \
    FORM_CHOICE, .fields = "Unchecked|Restrict|ReadZeroSkipWrite", VALUES(0, 1, 2) // in the order of BoundsPolicy
// clang-format off
#define NAGA_OPTIONS(X) \
    X(INDEX_POLICY, 0, "--index-bounds-check-policy", POLICY_ROW, .weight = 30) \
    X(BUFFER_POLICY, 0, "--buffer-bounds-check-policy", POLICY_ROW, .weight = 4) \
    X(IMAGE_POLICY, 0, "--image-load-bounds-check-policy", POLICY_ROW, .weight = 4, .topics = TOPIC_IMAGE) \
    X(ZERO_WORKGROUP_MEMORY, 0, "--zero-initialize-workgroup-memory", FORM_SWITCH, .weight = 12) \
    X(BOUND_LOOPS, 0, "--force-loop-bounding", FORM_SWITCH, .weight = 6, EXECUTED) \
    X(CHECK_DIVISION, 0, "--emit-int-div-checks", FORM_SWITCH, .weight = 6)
// clang-format on
