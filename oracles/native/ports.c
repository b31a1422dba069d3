#include "oracles/native/ports.h"

#include "spirv/grammar.h"
#include "spirv/types.h"

enum { QUAD = 4, PORT_LIMIT = 512, VECTOR_WORDS = 4 };

// Goes through a variable's type, handing out Locations in order (Vulkan, "Location Assignment").
typedef struct {
    Arena *arena;
    const SpirvModule *module;
    PortBuffer *buffer;
    Error *error;
    Port next;
    uint32_t first_lane; // of each Location: the Component, and SECOND_SOURCE for an Index of 1
} Walk;

static void read_decorations(Walk *walk, uint32_t id, const uint32_t *member) {
    static const SpvDecoration decorations[] = {SpvDecorationBuiltIn, SpvDecorationLocation, SpvDecorationComponent,
                                                SpvDecorationIndex};
    for (uint32_t i = 0, value; i < COUNT_OF(decorations); i++) {
        if (member ? !spirv_member_decoration(walk->module, id, *member, decorations[i], &value)
                   : !spirv_decoration(walk->module, id, decorations[i], &value))
            continue;
        if (decorations[i] == SpvDecorationComponent || decorations[i] == SpvDecorationIndex) {
            walk->first_lane += decorations[i] == SpvDecorationIndex ? value * SECOND_SOURCE : value;
        } else {
            walk->next.is_built_in = decorations[i] == SpvDecorationBuiltIn;
            walk->next.index = value;
            walk->next.lane = 0;
        }
    }
}

static bool add_scalar(Walk *walk, const SpirvInstruction *type) {
    Port port = walk->next;
    port.type = type->id;
    port.path.items = arena_copy(walk->arena, port.path.items, port.path.count * sizeof *port.path.items);
    port.lane += walk->first_lane;
    port.is_float = type->opcode == SpvOpTypeFloat;
    port.width = type->opcode == SpvOpTypeBool ? 1 : OPERAND(type, width);
    if (port.width > 32 || port.width == 8)
        return error_set(walk->error, "stage inputs and outputs of %u bits are not set up", port.width);
    if (walk->buffer->ports.count == PORT_LIMIT)
        return error_set(walk->error, "the stage has more than %d inputs or outputs", PORT_LIMIT);
    vector_push(walk->arena, &walk->buffer->ports, port);
    walk->next.lane++;
    return true;
}

static bool add_type(Walk *walk, uint32_t id, bool is_lane) {
    const SpirvInstruction *type = spirv_definition(walk->module, id);
    bool is_scalar = type->opcode == SpvOpTypeBool || type->opcode == SpvOpTypeInt || type->opcode == SpvOpTypeFloat;
    uint32_t parts = is_scalar ? 0 : spirv_part_count(walk->module, id);
    if (is_scalar ? !add_scalar(walk, type)
                  : !parts && !error_set(walk->error, "a stage input or output has a type that is not set up"))
        return false;
    for (uint32_t part = 0; part < parts; part++) {
        if (type->opcode == SpvOpTypeStruct) {
            walk->first_lane = 0;
            read_decorations(walk, id, &part);
        }
        vector_push(walk->arena, &walk->next.path, part);
        if (!add_type(walk, spirv_part_type(walk->module, id, part), type->opcode == SpvOpTypeVector))
            return false;
        walk->next.path.count--;
    }
    if (!walk->next.is_built_in && !is_lane && spirv_is_scalar_or_vector_type(type->opcode)) {
        walk->next.index++;
        walk->next.lane = 0;
    }
    return true;
}

bool ports_add(Arena *arena, Setup *setup, const SpirvInstruction *variable, Error *error) {
    SpvStorageClass storage = OPERAND(variable, storage_class);
    bool listed = false;
    for (uint32_t i = spirv_interface_start(setup->entry); i < setup->entry->count; i++)
        listed |= setup->entry->operands[i] == variable->id;
    if (!listed || (storage != SpvStorageClassInput && storage != SpvStorageClassOutput))
        return true;
    Walk walk = {arena,
                 setup->module,
                 storage == SpvStorageClassInput ? &setup->inputs : &setup->outputs,
                 error,
                 {.variable = variable->id}};
    vector_reserve(arena, &walk.next.path, 1);
    read_decorations(&walk, variable->id, NULL);
    return add_type(&walk, spirv_pointee(setup->module, variable->id), false);
}

static bool takes_derivatives(SpvOp opcode) {
    return (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse) || opcode == SpvOpImageQueryLod ||
           strstr(spirv_opcode_name(opcode), "ImplicitLod");
}

bool ports_plan(Setup *setup, Error *error) {
    const WitnessGroup *group = setup->witness->group;
    setup->invocations = group ? group->invocations.count : 1;
    setup->shown = group ? group->shown : 0;
    setup->subgroup_size = group ? group->subgroup_size : 0;
    for (uint32_t i = 0; !group && i < setup->module->instructions.count; i++) {
        SpvOp opcode = setup->module->instructions.items[i]->opcode;
        if (spirv_is_subgroup(opcode))
            return error_set(error, "%s depends on other invocations, which the input does not have",
                             spirv_opcode_name(opcode));
        if (setup->stage == SpvExecutionModelFragment && takes_derivatives(opcode))
            setup->invocations = QUAD;
    }
    if (group && (setup->stage == SpvExecutionModelFragment ? setup->invocations != QUAD
                                                            : setup->stage != SpvExecutionModelGLCompute))
        return error_set(error, "several invocations are run only as a workgroup or as one quad of fragments");
    if (ports_is_helper(setup, setup->shown))
        return error_set(error, "the input starts as a helper invocation, which cannot be launched alone");
    setup->inputs.stride = (setup->inputs.ports.count + VECTOR_WORDS - 1) / VECTOR_WORDS * VECTOR_WORDS;
    if (setup->stage == SpvExecutionModelFragment || setup->outputs.ports.count)
        setup->outputs.stride = OUTPUT_FIRST_PORT + setup->outputs.ports.count;
    return true;
}

static void put_word(Setup *setup, const PortBuffer *buffer, uint32_t word, uint32_t value) {
    memcpy(setup->memory + setup_port_region(setup, buffer)->offset + word * sizeof value, &value, sizeof value);
}

void ports_fill(Setup *setup) {
    for (uint32_t invocation = 0; invocation < setup->invocations; invocation++) {
        for (uint32_t i = 0; i < setup->inputs.ports.count; i++) {
            const Port *port = &setup->inputs.ports.items[i];
            put_word(setup, &setup->inputs, invocation * setup->inputs.stride + i,
                     (uint32_t)ports_input(setup, invocation, port->is_built_in, port->index, port->lane));
        }
    }
    if (setup->outputs.stride)
        put_word(setup, &setup->outputs, OUTPUT_IS_KEPT, false);
}

// Leaves the value alone if the scalar is not among them.
static void find_scalar(const WitnessScalar *scalars, uint32_t count, WitnessScalar *wanted) {
    for (uint32_t i = 0; i < count; i++)
        if (scalars[i].kind == wanted->kind && scalars[i].index == wanted->index && scalars[i].lane == wanted->lane)
            wanted->value = scalars[i].value;
}

static uint64_t listed_input(const Setup *setup, uint32_t invocation, WitnessScalar wanted) {
    const Witness *witness = setup->witness;
    find_scalar(witness->scalars.items, witness->scalars.count, &wanted);
    if (witness->group) {
        const WitnessInvocation *own = &witness->group->invocations.items[invocation];
        find_scalar(own->scalars.items, own->scalars.count, &wanted);
    }
    return wanted.value;
}

static uint64_t built_in(const Setup *setup, uint32_t invocation, SpvBuiltIn which, uint32_t lane) {
    return ports_input(setup, invocation, true, which, lane);
}

// Vulkan, "Built-In Variables": SubgroupEqMask and its kin, as 32 bits of each lane.
static uint32_t subgroup_mask(const Setup *setup, uint32_t invocation, SpvBuiltIn which, uint32_t lane) {
    uint64_t own = built_in(setup, invocation, SpvBuiltInSubgroupLocalInvocationId, 0);
    uint64_t size = built_in(setup, invocation, SpvBuiltInSubgroupSize, 0);
    uint32_t mask = 0;
    for (uint32_t bit = 0, other = lane * 32; bit < 32; bit++, other++) {
        bool is_set = other == own ? which != SpvBuiltInSubgroupGtMask && which != SpvBuiltInSubgroupLtMask
                      : other < own
                          ? which == SpvBuiltInSubgroupLeMask || which == SpvBuiltInSubgroupLtMask
                          : other < size && (which == SpvBuiltInSubgroupGeMask || which == SpvBuiltInSubgroupGtMask);
        mask |= (uint32_t)is_set << bit;
    }
    return mask;
}

static uint32_t add_to_float(uint64_t bits, float step) {
    union {
        uint32_t bits;
        float value;
    } word = {(uint32_t)bits};
    word.value += step;
    return word.bits;
}

uint64_t ports_input(const Setup *setup, uint32_t invocation, bool is_built_in, uint32_t index, uint32_t lane) {
    uint64_t value =
        listed_input(setup, invocation, (WitnessScalar){is_built_in ? SCALAR_BUILT_IN : SCALAR_LOCATION, index, lane});
    // A helper that the witness does not list has its neighbour's inputs, at its own pixel.
    bool is_added = invocation && !setup->witness->group;
    switch (is_built_in ? index : SpvBuiltInMax) {
    case SpvBuiltInHelperInvocation: return is_added || value;
    case SpvBuiltInFragCoord: return is_added && lane < 2 && invocation >> lane & 1 ? add_to_float(value, 1) : value;
    case SpvBuiltInWorkgroupSize: return lane < 3 ? setup->local_size[lane] : 0;
    case SpvBuiltInSubgroupSize: return setup->subgroup_size ? setup->subgroup_size : value;
    case SpvBuiltInGlobalInvocationId:
        return (uint32_t)(built_in(setup, invocation, SpvBuiltInWorkgroupId, lane) *
                              built_in(setup, invocation, SpvBuiltInWorkgroupSize, lane) +
                          built_in(setup, invocation, SpvBuiltInLocalInvocationId, lane));
    case SpvBuiltInLocalInvocationIndex:
        value = 0;
        for (uint32_t axis = 3; axis-- > 0;)
            value = value * setup->local_size[axis] + built_in(setup, invocation, SpvBuiltInLocalInvocationId, axis);
        return value;
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask: return subgroup_mask(setup, invocation, index, lane);
    default: return value;
    }
}

bool ports_is_helper(const Setup *setup, uint32_t invocation) {
    return built_in(setup, invocation, SpvBuiltInHelperInvocation, 0);
}

uint32_t ports_find(const PortBuffer *buffer, bool is_built_in, uint32_t index, uint32_t lane) {
    uint32_t i = 0;
    for (const Port *port = buffer->ports.items; i < buffer->ports.count; i++)
        if (port[i].is_built_in == is_built_in && port[i].index == index && port[i].lane == lane)
            break;
    return i;
}

const char *ports_describe_output(Arena *arena, const Setup *setup, uint32_t word) {
    if (word == OUTPUT_IS_KEPT)
        return "the flag that the fragment is kept";
    const Port *port = &setup->outputs.ports.items[word - OUTPUT_FIRST_PORT];
    if (port->is_built_in)
        return arena_format(arena, "component %u of %s", port->lane, spirv_enumerant_name("BuiltIn", port->index));
    return arena_format(arena, "component %u of the output at location %u%s", port->lane % SECOND_SOURCE, port->index,
                        port->lane < SECOND_SOURCE ? "" : ", index 1");
}

// Whether it makes a difference to anyone which of the other fragments are helpers.
static bool helpers_differ(const Setup *setup) {
    const SpirvModule *module = setup->module;
    for (uint32_t i = spirv_first_function(module); i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        SpvOp opcode = instruction->opcode;
        if (spirv_is_atomic(opcode) || spirv_is_subgroup(opcode) || opcode == SpvOpImageWrite ||
            opcode == SpvOpIsHelperInvocationEXT ||
            ((opcode == SpvOpStore || opcode == SpvOpCopyMemory) &&
             !spirv_starts_undefined(spirv_storage_class(module, instruction->operands[0]))))
            return true;
    }
    return ports_find(&setup->inputs, true, SpvBuiltInHelperInvocation, 0) < setup->inputs.ports.count;
}

// Helpers are avoided where they can be, since lavapipe 22.3 gives them zero for what they load from storage buffers.
bool ports_coverage(const Setup *setup, Coverage *coverage, Error *error) {
    bool keeps_helpers = helpers_differ(setup);
    uint32_t columns = 0, rows = 0, covered = 0;
    for (uint32_t i = 0; i < setup->invocations; i++) {
        if (keeps_helpers && ports_is_helper(setup, i))
            continue;
        columns |= 1U << i % 2;
        rows |= 1U << i / 2;
        covered++;
    }
    *coverage = (Coverage){columns == 2, rows == 2, columns == 3 ? 2 : 1, rows == 3 ? 2 : 1};
    return covered == coverage->width * coverage->height ||
           error_set(error, "the fragments of the quad that are not helpers make no rectangle");
}
