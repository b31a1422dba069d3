// In GLSL's terms:
//
//     uint invocation = ...;  // from the real pixel or LocalInvocationIndex
//     if (invocation < count) {
//         input = inputs[invocation * stride + port]; ...
//         original();
//         if (invocation == shown) { outputs[0] = 1; outputs[1 + port] = output; ... }
//     }
//
// The inputs are in a uniform buffer, which helper invocations can read on every driver. A discarded fragment stores
// nothing, which shows in outputs[0].
#include "oracles/native/wrapper.h"

#include "oracles/native/ports.h"
#include "spirv/edit.h"
#include "spirv/types.h"

enum { WORD = sizeof(uint32_t), VECTOR_WORDS = 4, FLOAT_HALF = 0x3f000000 };

typedef struct {
    SpirvModule *module;
    const Setup *setup;
    uint32_t word, boolean; // types
} Wrapper;

#define EMIT(wrapper, opcode, type, ...) spirv_append_new((wrapper)->module, opcode, type, SPIRV_WORDS(__VA_ARGS__))
#define TYPE(wrapper, opcode, ...) spirv_intern((wrapper)->module, opcode, 0, SPIRV_WORDS(__VA_ARGS__))
#define DECLARE(wrapper, opcode, ...) spirv_declare_new((wrapper)->module, opcode, 0, SPIRV_WORDS(__VA_ARGS__))

static uint32_t number(const Wrapper *wrapper, uint32_t value) {
    return spirv_constant(wrapper->module, wrapper->word, value);
}

static uint32_t with_number(const Wrapper *wrapper, SpvOp opcode, uint32_t value, uint32_t constant) {
    bool compares = opcode == SpvOpULessThan || opcode == SpvOpIEqual || opcode == SpvOpINotEqual;
    return EMIT(wrapper, opcode, compares ? wrapper->boolean : wrapper->word, value, number(wrapper, constant));
}

static uint32_t declare_variable(const Wrapper *wrapper, SpvStorageClass storage, uint32_t type) {
    uint32_t id = spirv_declare_new(wrapper->module, SpvOpVariable, TYPE(wrapper, SpvOpTypePointer, storage, type),
                                    SPIRV_WORDS(storage));
    spirv_list_in_interfaces(wrapper->module, spirv_definition(wrapper->module, id));
    return id;
}

static uint32_t load_built_in(const Wrapper *wrapper, SpvBuiltIn built_in, uint32_t type) {
    uint32_t variable = declare_variable(wrapper, SpvStorageClassInput, type);
    DECLARE(wrapper, SpvOpDecorate, variable, SpvDecorationBuiltIn, built_in);
    return EMIT(wrapper, SpvOpLoad, type, variable);
}

// A block that holds one array.
static uint32_t declare_buffer(const Wrapper *wrapper, const PortBuffer *buffer, SpvStorageClass storage,
                               uint32_t element, uint32_t stride) {
    uint32_t length = number(wrapper, setup_port_region(wrapper->setup, buffer)->size / stride);
    uint32_t array = DECLARE(wrapper, SpvOpTypeArray, element, length),
             block = DECLARE(wrapper, SpvOpTypeStruct, array);
    uint32_t variable = declare_variable(wrapper, storage, block);
    DECLARE(wrapper, SpvOpDecorate, array, SpvDecorationArrayStride, stride);
    DECLARE(wrapper, SpvOpMemberDecorate, block, 0, SpvDecorationOffset, 0);
    DECLARE(wrapper, SpvOpDecorate, block, SpvDecorationBlock);
    DECLARE(wrapper, SpvOpDecorate, variable, SpvDecorationDescriptorSet, 0);
    DECLARE(wrapper, SpvOpDecorate, variable, SpvDecorationBinding,
            wrapper->setup->descriptors.items[buffer->descriptor].binding);
    return variable;
}

// Returns the label at which the branch ends.
static SpirvInstruction *begin_if(const Wrapper *wrapper, uint32_t condition) {
    SpirvInstruction *then = spirv_make(wrapper->module, SpvOpLabel, 0, NULL, 0),
                     *end = spirv_make(wrapper->module, SpvOpLabel, 0, NULL, 0);
    EMIT(wrapper, SpvOpSelectionMerge, 0, end->id, 0);
    EMIT(wrapper, SpvOpBranchConditional, 0, condition, then->id, end->id);
    spirv_append(wrapper->module, then);
    return end;
}

static void end_if(const Wrapper *wrapper, SpirvInstruction *end) {
    if (!end)
        return;
    EMIT(wrapper, SpvOpBranch, 0, end->id);
    spirv_append(wrapper->module, end);
}

static uint32_t point_to(const Wrapper *wrapper, const Port *port) {
    Words operands = {0};
    vector_push(wrapper->module->arena, &operands, port->variable);
    for (uint32_t i = 0; i < port->path.count; i++)
        vector_push(wrapper->module->arena, &operands, number(wrapper, port->path.items[i]));
    uint32_t type = TYPE(wrapper, SpvOpTypePointer, spirv_storage_class(wrapper->module, port->variable), port->type);
    return port->path.count ? spirv_append_new(wrapper->module, SpvOpAccessChain, type, operands.items, operands.count)
                            : port->variable;
}

// The unsigned type of a port's width.
static uint32_t bits_type(const Wrapper *wrapper, const Port *port) {
    if (port->width == 16)
        spirv_require_capability(wrapper->module, SpvCapabilityInt16);
    if (port->width == 16 && port->is_float)
        spirv_require_capability(wrapper->module, SpvCapabilityFloat16);
    return TYPE(wrapper, SpvOpTypeInt, port->width, 0);
}

static uint32_t convert(const Wrapper *wrapper, SpvOp opcode, uint32_t type, uint32_t value) {
    return spirv_type_of(wrapper->module, value) == type ? value : EMIT(wrapper, opcode, type, value);
}

static void load_inputs(const Wrapper *wrapper, uint32_t invocation) {
    const PortBuffer *inputs = &wrapper->setup->inputs;
    uint32_t vector = TYPE(wrapper, SpvOpTypeVector, wrapper->word, VECTOR_WORDS), words = 0;
    uint32_t buffer = declare_buffer(wrapper, inputs, SpvStorageClassUniform, vector, VECTOR_WORDS * WORD);
    uint32_t first = with_number(wrapper, SpvOpIMul, invocation, inputs->stride / VECTOR_WORDS);
    for (uint32_t i = 0; i < inputs->ports.count; i++) {
        const Port *port = &inputs->ports.items[i];
        if (i % VECTOR_WORDS == 0) {
            uint32_t index = with_number(wrapper, SpvOpIAdd, first, i / VECTOR_WORDS);
            words =
                EMIT(wrapper, SpvOpLoad, vector,
                     EMIT(wrapper, SpvOpAccessChain, TYPE(wrapper, SpvOpTypePointer, SpvStorageClassUniform, vector),
                          buffer, number(wrapper, 0), index));
        }
        if (spirv_storage_class(wrapper->module, port->variable) == SpvStorageClassInput)
            continue;
        uint32_t word = EMIT(wrapper, SpvOpCompositeExtract, wrapper->word, words, i % VECTOR_WORDS);
        uint32_t value = port->width == 1 ? with_number(wrapper, SpvOpINotEqual, word, 0)
                                          : convert(wrapper, SpvOpBitcast, port->type,
                                                    convert(wrapper, SpvOpUConvert, bits_type(wrapper, port), word));
        EMIT(wrapper, SpvOpStore, 0, point_to(wrapper, port), value);
    }
}

// NULL if the module has none.
static const Port *built_in_output(const Wrapper *wrapper, SpvBuiltIn built_in, uint32_t lane) {
    const PortBuffer *outputs = &wrapper->setup->outputs;
    uint32_t port = ports_find(outputs, true, built_in, lane);
    return port < outputs->ports.count ? &outputs->ports.items[port] : NULL;
}

static uint32_t load_port(const Wrapper *wrapper, const Port *port) {
    return EMIT(wrapper, SpvOpLoad, port->type, point_to(wrapper, port));
}

static void preset_point_size(const Wrapper *wrapper) {
    const TargetStage *stage = &wrapper->setup->target->stage;
    const Port *size = built_in_output(wrapper, SpvBuiltInPointSize, 0);
    if (size && stage->has_point_size.value)
        EMIT(wrapper, SpvOpStore, 0, point_to(wrapper, size),
             spirv_constant(wrapper->module, size->type, stage->point_size));
}

// What the target asks to be done to Position once the shader has ended.
static void adjust_position(const Wrapper *wrapper) {
    const TargetStage *stage = &wrapper->setup->target->stage;
    const Port *y = built_in_output(wrapper, SpvBuiltInPosition, 1),
               *z = built_in_output(wrapper, SpvBuiltInPosition, 2),
               *w = built_in_output(wrapper, SpvBuiltInPosition, 3);
    if (y && stage->flips_y)
        EMIT(wrapper, SpvOpStore, 0, point_to(wrapper, y), EMIT(wrapper, SpvOpFNegate, y->type, load_port(wrapper, y)));
    if (z && w && stage->fixes_clip_space.value) {
        uint32_t sum = EMIT(wrapper, SpvOpFAdd, z->type, load_port(wrapper, z), load_port(wrapper, w));
        uint32_t halved = EMIT(wrapper, SpvOpFMul, z->type, sum, spirv_constant(wrapper->module, z->type, FLOAT_HALF));
        EMIT(wrapper, SpvOpStore, 0, point_to(wrapper, z), halved);
    }
}

static void store_outputs(const Wrapper *wrapper) {
    const PortBuffer *outputs = &wrapper->setup->outputs;
    uint32_t buffer = declare_buffer(wrapper, outputs, SpvStorageClassStorageBuffer, wrapper->word, WORD);
    uint32_t pointer = TYPE(wrapper, SpvOpTypePointer, SpvStorageClassStorageBuffer, wrapper->word);
    for (uint32_t i = 0; i < outputs->stride; i++) {
        uint32_t word = number(wrapper, true);
        if (i >= OUTPUT_FIRST_PORT) {
            const Port *port = &outputs->ports.items[i - OUTPUT_FIRST_PORT];
            word = convert(wrapper, SpvOpUConvert, wrapper->word,
                           convert(wrapper, SpvOpBitcast, bits_type(wrapper, port), load_port(wrapper, port)));
        }
        uint32_t zero = number(wrapper, 0);
        EMIT(wrapper, SpvOpStore, 0, EMIT(wrapper, SpvOpAccessChain, pointer, buffer, zero, number(wrapper, i)), word);
    }
}

// Pixels outside the first quad, which a driver may run as idle lanes, get numbers from 4 on.
static uint32_t number_fragment(const Wrapper *wrapper) {
    uint32_t real = TYPE(wrapper, SpvOpTypeFloat, 32), pixel[2];
    uint32_t position = load_built_in(wrapper, SpvBuiltInFragCoord, TYPE(wrapper, SpvOpTypeVector, real, 4));
    for (uint32_t axis = 0; axis < 2; axis++)
        pixel[axis] =
            EMIT(wrapper, SpvOpConvertFToU, wrapper->word, EMIT(wrapper, SpvOpCompositeExtract, real, position, axis));
    uint32_t beyond = with_number(wrapper, SpvOpBitwiseAnd, pixel[0], ~1U);
    uint32_t row = EMIT(wrapper, SpvOpIAdd, wrapper->word, pixel[1], beyond);
    return EMIT(wrapper, SpvOpIAdd, wrapper->word, pixel[0], with_number(wrapper, SpvOpIMul, row, 2));
}

// Each subgroup of the witness lies at the start of one of the device's. Sets the local size that this takes.
static uint32_t number_thread(const Wrapper *wrapper, uint32_t width, uint32_t *local_size) {
    const Setup *setup = wrapper->setup;
    uint32_t index = load_built_in(wrapper, SpvBuiltInLocalInvocationIndex, wrapper->word);
    uint32_t used = setup->subgroup_size && setup->subgroup_size < width ? setup->subgroup_size : width;
    *local_size = width ? (setup->invocations + used - 1) / used * width : setup->invocations;
    if (used == width)
        return index;
    uint32_t lane = with_number(wrapper, SpvOpUMod, index, width);
    uint32_t first = with_number(wrapper, SpvOpIMul, with_number(wrapper, SpvOpUDiv, index, width), used);
    uint32_t is_used = with_number(wrapper, SpvOpULessThan, lane, used);
    return EMIT(wrapper, SpvOpSelect, wrapper->word, is_used, EMIT(wrapper, SpvOpIAdd, wrapper->word, first, lane),
                number(wrapper, setup->invocations));
}

static uint32_t elect(const Wrapper *wrapper) {
    spirv_require_capability(wrapper->module, SpvCapabilityGroupNonUniform);
    return EMIT(wrapper, SpvOpGroupNonUniformElect, wrapper->boolean, number(wrapper, SpvScopeSubgroup));
}

void wrapper_add(SpirvModule *module, const Setup *setup, const PinSettings *settings) {
    const Wrapper wrapper = {module, setup, spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0)),
                             spirv_intern(module, SpvOpTypeBool, 0, NULL, 0)};
    if (module->version < 0x10300 && (setup->outputs.stride || settings->elects))
        module->version = 0x10300;
    const SpirvInstruction *inner = spirv_definition(module, OPERAND(setup->entry, entry_point));
    uint32_t outer = EMIT(&wrapper, SpvOpFunction, inner->type, 0, OPERAND(inner, function_type));
    spirv_append_new(module, SpvOpLabel, 0, NULL, 0);
    bool is_fragment = setup->stage == SpvExecutionModelFragment,
         is_compute = setup->stage == SpvExecutionModelGLCompute;
    uint32_t local_size = 1;
    uint32_t invocation = is_fragment              ? number_fragment(&wrapper)
                          : setup->invocations > 1 ? number_thread(&wrapper, settings->subgroup_size, &local_size)
                                                   : number(&wrapper, 0);
    SpirvInstruction *idle = NULL;
    if (is_fragment || local_size > setup->invocations)
        idle = begin_if(&wrapper, with_number(&wrapper, SpvOpULessThan, invocation, setup->invocations));
    else if (is_compute && local_size == 1 && settings->elects)
        idle = begin_if(&wrapper, elect(&wrapper));
    if (setup->inputs.stride)
        load_inputs(&wrapper, invocation);
    preset_point_size(&wrapper);
    EMIT(&wrapper, SpvOpFunctionCall, inner->type, inner->id);
    adjust_position(&wrapper);
    if (setup->outputs.stride) {
        SpirvInstruction *other = begin_if(&wrapper, with_number(&wrapper, SpvOpIEqual, invocation, setup->shown));
        store_outputs(&wrapper);
        end_if(&wrapper, other);
    }
    end_if(&wrapper, idle);
    spirv_append_new(module, SpvOpReturn, 0, NULL, 0);
    spirv_append_new(module, SpvOpFunctionEnd, 0, NULL, 0);
    for (uint32_t i = 0; i < module->instructions.count; i++)
        if (HAS_OPERAND(module->instructions.items[i], entry_point))
            OPERAND(module->instructions.items[i], entry_point) = outer;
    if (is_compute)
        DECLARE(&wrapper, SpvOpExecutionMode, outer, SpvExecutionModeLocalSize, local_size, 1, 1);
}
