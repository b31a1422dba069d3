// The options of the spirv-cross program, one row each. Only this folder, and the reference translator, which follows
// the same options, may name any but OPTION_VERSION.
#pragma once

// X(name, its spvc_compiler_option, the members of its OptionInfo). The number is negative if the C API's switch has
// the opposite sense, CALL if the option is a function of its own, and PROGRAM_ONLY if the C API lacks it. The program
// has no flag for a row that `is_library_only`. Stored modules and signatures list options in the order of the rows.
#define EXECUTED .is_executed = true
#define VARIABLE_FIELDS "LOCATION other|u8|u16|any16|any32 SIZE" // the formats in the order of the C API
// clang-format off
#define TRANSLATOR_OPTIONS(X) \
    X(VERSION, MSL(17), "--msl-version", FORM_NUMBER, 10200, .is_scaffolding = true, EXECUTED) \
    X(IOS, -MSL(31), "--msl-ios", FORM_SWITCH, EXECUTED) \
    X(TEXTURE_BUFFER_NATIVE, MSL(34), "--msl-texture-buffer-native", FORM_SWITCH, EXECUTED) \
    X(TEXTURE_1D_AS_2D, MSL(44), "--msl-texture-1d-as-2d", FORM_SWITCH, EXECUTED) \
    X(TEXEL_BUFFER_WIDTH, MSL(18), "--msl-texel-buffer-texture-width", FORM_NUMBER, 4096, .is_library_only = true, \
      EXECUTED) \
    X(R32UI_ALIGNMENT, MSL(69), "--msl-r32ui-linear-texture-align", FORM_NUMBER, 4, EXECUTED) \
    X(R32UI_ALIGNMENT_CONSTANT, MSL(70), "--msl-r32ui-linear-texture-align-constant-id", FORM_NUMBER, 65535, EXECUTED) \
    X(ARGUMENT_BUFFERS, MSL(32), "--msl-argument-buffers", FORM_SWITCH, EXECUTED) \
    X(ARGUMENT_BUFFER_TIER, MSL(84), "--msl-argument-buffer-tier", FORM_NUMBER, EXECUTED) \
    X(FORCE_ACTIVE_RESOURCES, MSL(50), "--msl-force-active-argument-buffer-resources", FORM_SWITCH, EXECUTED) \
    X(DECORATION_BINDING, MSL(49), "--msl-decoration-binding", FORM_SWITCH, EXECUTED) \
    X(CHECK_DISCARDED_STORES, MSL(82), "--msl-check-discarded-frag-stores", FORM_SWITCH, .is_scaffolding = true, \
      EXECUTED) \
    X(NO_MANUAL_HELPER_UPDATES, -MSL(81), "--msl-no-manual-helper-invocation-updates", FORM_SWITCH, EXECUTED) \
    X(NO_TEXTURE_FENCES, -MSL(86), "--msl-no-readwrite-texture-fences", FORM_SWITCH, EXECUTED) \
    X(PAD_FRAGMENT_OUTPUT, MSL(29), "--msl-pad-fragment-output", FORM_SWITCH, EXECUTED) \
    X(FORCE_NATIVE_ARRAYS, MSL(51), "--msl-force-native-arrays", FORM_SWITCH, EXECUTED) \
    X(REPLACE_RECURSIVE_INPUTS, MSL(87), "--msl-replace-recursive-inputs", FORM_SWITCH, EXECUTED) \
    X(FORCE_FRAGMENT_EXECUTION, MSL(89), "--msl-force-frag-with-side-effects-execution", FORM_SWITCH, \
      .is_scaffolding = true, EXECUTED) \
    X(DISCRETE_SETS, CALL, "--msl-discrete-descriptor-set", FORM_SETS, EXECUTED) \
    X(DEVICE_SETS, CALL, "--msl-device-argument-buffer", FORM_SETS, EXECUTED) \
    X(FRAMEBUFFER_FETCH, MSL(46), "--msl-framebuffer-fetch", FORM_SWITCH) \
    X(INVARIANT_FLOAT_MATH, MSL(47), "--msl-invariant-float-math", FORM_SWITCH, EXECUTED) \
    X(IOS_SIMDGROUP_FUNCTIONS, MSL(72), "--msl-ios-use-simdgroup-functions", FORM_SWITCH, EXECUTED) \
    X(NO_CLIP_DISTANCE_VARYING, -MSL(59), "--msl-no-clip-distance-user-varying", FORM_SWITCH, EXECUTED) \
    X(NO_QUALIFIER_DEDUCTION, -COMMON(52), "--disable-storage-image-qualifier-deduction", FORM_SWITCH, EXECUTED) \
    X(ZERO_INITIALIZE, COMMON(54), "--force-zero-initialized-variables", FORM_SWITCH) \
    X(REMOVE_UNUSED, CALL, "--remove-unused-variables", FORM_SWITCH, EXECUTED) \
    X(RELAX_NAN_CHECKS, COMMON(78), "--relax-nan-checks", FORM_SWITCH) \
    X(FORCE_TEMPORARY, COMMON(1), "--force-temporary", FORM_SWITCH, .is_scaffolding = true, EXECUTED) \
    /* General */ \
    X(LINE_DIRECTIVES, COMMON(37), "--emit-line-directives", FORM_SWITCH, EXECUTED) \
    X(FLATTEN_ARRAYS, COMMON(2), "--flatten-multidimensional-arrays", FORM_SWITCH, .stages = STAGES_ALL, EXECUTED) \
    X(RENAME_ENTRY, PROGRAM_ONLY, "--rename-entry-point", FORM_FIELDS, \
      .fields = "OLD_NAME NEW_NAME vert|tesc|tese|geom|frag|comp|task|mesh", EXECUTED) \
    X(RENAME_VARIABLE, PROGRAM_ONLY, "--rename-interface-variable", FORM_FIELDS, .fields = "in|out LOCATION NAME", \
      EXECUTED) \
    X(MOLTENVK, CALL, "--preset", FORM_PRESET, .is_own = true, .is_scaffolding = true, EXECUTED) \
    X(MAINTENANCE8, CALL, "--vulkan-maintenance8", FORM_SWITCH, .is_own = true, EXECUTED) \
    X(SPEC_CONSTANT, CALL, "--spec-constant", FORM_FIELDS, .fields = "ID=VALUE", .is_own = true) \
    /* Resources */ \
    X(RESOURCE_BINDING, CALL, "--msl-resource-binding", FORM_FIELDS, \
      .fields = "SET BINDING COUNT BUFFER TEXTURE SAMPLER", .stages = STAGES_ALL, .is_library_only = true, EXECUTED) \
    X(PUSH_CONSTANT_BUFFER, CALL, "--msl-push-constant-buffer", FORM_NUMBER, UINT32_MAX, .stages = STAGES_ALL, \
      .is_library_only = true, EXECUTED) \
    X(SWIZZLE_SAMPLES, MSL(28), "--msl-swizzle-texture-samples", FORM_SWITCH, .stages = STAGES_ALL) \
    X(DYNAMIC_BUFFER, CALL, "--msl-dynamic-buffer", FORM_FIELDS, .fields = "SET BINDING", .stages = STAGES_ALL) \
    X(INLINE_UNIFORM_BLOCK, CALL, "--msl-inline-uniform-block", FORM_FIELDS, .fields = "SET BINDING", \
      .stages = STAGES_ALL) \
    X(RICH_DESCRIPTORS, PROGRAM_ONLY, "--msl-runtime-array-rich-descriptor", FORM_SWITCH, .stages = STAGES_ALL) \
    X(EMULATE_CUBE_ARRAY, MSL(48), "--msl-emulate-cube-array", FORM_SWITCH, .stages = STAGES_ALL) \
    X(SAMPLER_SUFFIX, CALL, "--msl-combined-sampler-suffix", FORM_FIELDS, .fields = "NAME", EXECUTED) \
    X(DREF_LOD_AS_GRADIENT, MSL(85), "--msl-sample-dref-lod-array-as-grad", FORM_SWITCH, .stages = STAGES_ALL) \
    X(CUBE_GRADIENT_FIXUP, MSL(88), "--msl-agx-manual-cube-grad-fixup", FORM_SWITCH, .stages = STAGES_ALL) \
    /* Inputs and outputs of a stage */ \
    X(FLIP_Y, COMMON(4), "--flip-vert-y", FORM_SWITCH, .stages = STAGES_POSITION, EXECUTED) \
    X(FIXUP_CLIP_SPACE, COMMON(3), "--fixup-clipspace", FORM_SWITCH, .stages = STAGES_POSITION, EXECUTED) \
    X(REVERSED_DEPTH, PROGRAM_ONLY, "--msl-emulate-reversed-depth-viewport", FORM_SWITCH, .stages = STAGES_POSITION) \
    X(DISABLE_RASTERIZATION, MSL(26), "--msl-disable-rasterization", FORM_SWITCH, .stages = STAGES_POSITION, EXECUTED) \
    X(AUTO_DISABLE_RASTERIZATION, MSL(92), "--msl-auto-disable-rasterization", FORM_SWITCH, \
      .stages = STAGES_POSITION, EXECUTED) \
    X(DEFAULT_POINT_SIZE, CALL, "--msl-default-point-size", FORM_FLOAT, UINT32_MAX, .stages = STAGES_POSITION, \
      EXECUTED) \
    X(NO_POINT_SIZE, -MSL(25), "--msl-disable-point-size-builtin", FORM_SWITCH, .stages = STAGES_POSITION, \
      .is_library_only = true, EXECUTED) \
    X(SHADER_INPUT, CALL, "--msl-shader-input", FORM_FIELDS, .fields = VARIABLE_FIELDS, .stages = STAGES_GRAPHICS) \
    X(SHADER_OUTPUT, CALL, "--msl-shader-output", FORM_FIELDS, .fields = VARIABLE_FIELDS, .stages = STAGES_GRAPHICS) \
    X(ADD_SHADER_INPUT, CALL, "--msl-add-shader-input", FORM_FIELDS, \
      .fields = VARIABLE_FIELDS " vertex|primitive|patch", .stages = STAGES_GRAPHICS) \
    X(ADD_SHADER_OUTPUT, CALL, "--msl-add-shader-output", FORM_FIELDS, \
      .fields = VARIABLE_FIELDS " vertex|primitive|patch", .stages = STAGES_GRAPHICS) \
    X(MASK_OUTPUT_LOCATION, CALL, "--mask-stage-output-location", FORM_FIELDS, .fields = "LOCATION COMPONENT", \
      .stages = STAGES_GRAPHICS, EXECUTED) \
    X(MASK_OUTPUT_BUILT_IN, CALL, "--mask-stage-output-builtin", FORM_FIELDS, \
      .fields = "Position|PointSize|ClipDistance|CullDistance", .stages = STAGES_GRAPHICS, EXECUTED) \
    X(NO_FRAGMENT_DEPTH, -MSL(57), "--msl-disable-frag-depth-builtin", FORM_SWITCH, .stages = STAGES_FRAGMENT, \
      EXECUTED) \
    X(NO_STENCIL_REFERENCE, -MSL(58), "--msl-disable-frag-stencil-ref-builtin", FORM_SWITCH, \
      .stages = STAGES_FRAGMENT, EXECUTED) \
    X(FRAGMENT_OUTPUT_MASK, MSL(56), "--msl-enable-frag-output-mask", FORM_MASK, UINT32_MAX, \
      .stages = STAGES_FRAGMENT, EXECUTED) \
    X(FIXED_SAMPLE_MASK, PROGRAM_ONLY, "--msl-additional-fixed-sample-mask", FORM_MASK, UINT32_MAX, \
      .stages = STAGES_FRAGMENT) \
    X(FORCE_SAMPLE_RATE, MSL(75), "--msl-force-sample-rate-shading", FORM_SWITCH, .stages = STAGES_FRAGMENT) \
    X(ARRAYED_SUBPASS_INPUT, MSL(68), "--msl-arrayed-subpass-input", FORM_SWITCH, .stages = STAGES_FRAGMENT) \
    X(DEPTH_INPUT_ATTACHMENT, PROGRAM_ONLY, "--msl-input-attachment-is-ds-attachment", FORM_SWITCH, \
      .stages = STAGES_FRAGMENT) \
    X(MULTIVIEW, MSL(38), "--msl-multiview", FORM_SWITCH, .stages = STAGES_GRAPHICS) \
    X(MULTIVIEW_NO_LAYERS, -MSL(67), "--msl-multiview-no-layered-rendering", FORM_SWITCH, .stages = STAGES_GRAPHICS) \
    X(VIEW_FROM_DEVICE_INDEX, MSL(41), "--msl-view-index-from-device-index", FORM_SWITCH, .stages = STAGES_GRAPHICS) \
    X(DEVICE_INDEX, MSL(40), "--msl-device-index", FORM_NUMBER, .stages = STAGES_ALL, .is_library_only = true) \
    X(ZERO_BASED_INDICES, MSL(45), "--msl-enable-base-index-zero", FORM_SWITCH, .stages = STAGES_VERTEX, \
      .is_library_only = true) \
    /* Tessellation */ \
    X(CAPTURE_OUTPUT, MSL(27), "--msl-capture-output", FORM_SWITCH, .stages = STAGES_GRAPHICS) \
    X(VERTEX_FOR_TESSELLATION, MSL(64), "--msl-vertex-for-tessellation", FORM_SWITCH, .stages = STAGES_VERTEX) \
    X(VERTEX_INDEX_TYPE, MSL(65), "--msl-vertex-index-type", FORM_NUMBER, .stages = STAGES_VERTEX, \
      .is_library_only = true) \
    X(MULTI_PATCH_WORKGROUP, MSL(61), "--msl-multi-patch-workgroup", FORM_SWITCH, .stages = STAGES_TESSELLATION) \
    X(RAW_BUFFER_INPUT, MSL(79), "--msl-raw-buffer-tese-input", FORM_SWITCH, .stages = STAGES_TESSELLATION) \
    X(DOMAIN_LOWER_LEFT, MSL(30), "--msl-domain-lower-left", FORM_SWITCH, .stages = STAGES_TESSELLATION) \
    /* Dispatch */ \
    X(DISPATCH_BASE, MSL(42), "--msl-dispatch-base", FORM_SWITCH, .stages = STAGES_COMPUTE) \
    X(FIXED_SUBGROUP_SIZE, MSL(74), "--msl-fixed-subgroup-size", FORM_NUMBER, .stages = STAGES_ALL) \
    X(EMULATE_SUBGROUPS, MSL(73), "--msl-emulate-subgroups", FORM_SWITCH, .stages = STAGES_ALL)
// clang-format on
