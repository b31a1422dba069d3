// The options of the spirv-cross program, one row each. Only this folder, and the reference translator, which follows
// the same options, may name any but OPTION_VERSION.
#pragma once

// X(name, its spvc_compiler_option, the members of its OptionInfo). The number is negative if the C API's switch has
// the opposite sense, and 0 if the option is a call of its own. TEXEL_BUFFER_WIDTH is in the C API alone.
// clang-format off
#define TRANSLATOR_OPTIONS(X) \
    X(VERSION, MSL(17), "--msl-version", FORM_NUMBER, 10200, .is_scaffolding = true, .weight = 30, \
      VALUES(10200, 20000, 20100, 20300, 20400, 30000, 30000, 30100, 30100, 30100, 30200, 40000)) \
    X(IOS, -MSL(31), "--msl-ios", FORM_SWITCH, .weight = 2) \
    X(TEXTURE_BUFFER_NATIVE, MSL(34), "--msl-texture-buffer-native", FORM_SWITCH, \
      .weight = 14, .topics = TOPIC_TEXEL_BUFFER) \
    X(TEXTURE_1D_AS_2D, MSL(44), "--msl-texture-1d-as-2d", FORM_SWITCH, .weight = 14, .topics = TOPIC_IMAGE_1D) \
    X(TEXEL_BUFFER_WIDTH, MSL(18), "--msl-texel-buffer-texture-width", FORM_NUMBER, 4096) \
    X(R32UI_ALIGNMENT, MSL(69), "--msl-r32ui-linear-texture-align", FORM_NUMBER, 4, \
      .weight = 4, .topics = TOPIC_IMAGE_2D, VALUES(16, 64, 256)) \
    X(R32UI_ALIGNMENT_CONSTANT, MSL(70), "--msl-r32ui-linear-texture-align-constant-id", FORM_NUMBER, 65535, \
      .weight = 1, .topics = TOPIC_IMAGE_2D, VALUES(1000, 65535)) \
    X(ARGUMENT_BUFFERS, MSL(32), "--msl-argument-buffers", FORM_SWITCH, .weight = 8) \
    X(ARGUMENT_BUFFER_TIER, MSL(84), "--msl-argument-buffer-tier", FORM_NUMBER, .weight = 2, VALUES(0, 1)) \
    X(FORCE_ACTIVE_RESOURCES, MSL(50), "--msl-force-active-argument-buffer-resources", FORM_SWITCH, .weight = 1) \
    X(DECORATION_BINDING, MSL(49), "--msl-decoration-binding", FORM_SWITCH, .weight = 2) \
    X(CHECK_DISCARDED_STORES, MSL(82), "--msl-check-discarded-frag-stores", FORM_SWITCH, \
      .weight = 30, .topics = TOPIC_DISCARD, .is_scaffolding = true) \
    X(NO_MANUAL_HELPER_UPDATES, -MSL(81), "--msl-no-manual-helper-invocation-updates", FORM_SWITCH, \
      .weight = 4, .topics = TOPIC_DISCARD) \
    X(NO_TEXTURE_FENCES, -MSL(86), "--msl-no-readwrite-texture-fences", FORM_SWITCH, \
      .weight = 1, .topics = TOPIC_IMAGE) \
    X(PAD_FRAGMENT_OUTPUT, MSL(29), "--msl-pad-fragment-output", FORM_SWITCH, .weight = 3, .topics = TOPIC_DISCARD) \
    X(FORCE_NATIVE_ARRAYS, MSL(51), "--msl-force-native-arrays", FORM_SWITCH, .weight = 2) \
    X(REPLACE_RECURSIVE_INPUTS, MSL(87), "--msl-replace-recursive-inputs", FORM_SWITCH, \
      .weight = 2, .topics = TOPIC_DEVICE_ADDRESS) \
    X(FORCE_FRAGMENT_EXECUTION, MSL(89), "--msl-force-frag-with-side-effects-execution", FORM_SWITCH, \
      .weight = 3, .topics = TOPIC_DISCARD, .is_scaffolding = true) \
    X(DISCRETE_SETS, 0, "--msl-discrete-descriptor-set", FORM_SETS, .weight = 1, VALUES(1, 2)) \
    X(DEVICE_SETS, 0, "--msl-device-argument-buffer", FORM_SETS, .weight = 1, VALUES(1, 2, 3)) \
    X(FRAMEBUFFER_FETCH, MSL(46), "--msl-framebuffer-fetch", FORM_SWITCH) \
    X(INVARIANT_FLOAT_MATH, MSL(47), "--msl-invariant-float-math", FORM_SWITCH) \
    X(IOS_SIMDGROUP_FUNCTIONS, MSL(72), "--msl-ios-use-simdgroup-functions", FORM_SWITCH) \
    X(NO_CLIP_DISTANCE_VARYING, -MSL(59), "--msl-no-clip-distance-user-varying", FORM_SWITCH) \
    X(NO_QUALIFIER_DEDUCTION, -COMMON(52), "--disable-storage-image-qualifier-deduction", FORM_SWITCH, \
      .weight = 1, .topics = TOPIC_IMAGE) \
    X(ZERO_INITIALIZE, COMMON(54), "--force-zero-initialized-variables", FORM_SWITCH, .weight = 1) \
    X(REMOVE_UNUSED, 0, "--remove-unused-variables", FORM_SWITCH) \
    X(RELAX_NAN_CHECKS, COMMON(78), "--relax-nan-checks", FORM_SWITCH) \
    X(FORCE_TEMPORARY, COMMON(1), "--force-temporary", FORM_SWITCH, .weight = 2, .is_scaffolding = true)
// clang-format on
