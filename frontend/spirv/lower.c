// Control flow: the entry point and every call within it become one graph of blocks.
//
// A block is lowered only once a lowered block leads to it, so its dominators come first and unreachable blocks are
// never seen. A phi is a local for each scalar, which every predecessor sets just before it leaves.
#include "frontend/spirv/dispatch.h"
#include "frontend/spirv/float_controls.h"
#include "frontend/spirv/objects.h"
#include "frontend/spirv/records.h"
#include "frontend/spirv/shader.h"
#include "frontend/spirv/stage.h"
#include "spirv/grammar.h"

typedef struct {
    IrBlock header;
    uint32_t merge; // a label
    bool is_loop;
} Construct;

// One inlined call.
typedef struct {
    uint32_t number;
    const Entity *function;
    SpirvType *type; // of its result
    Words labels;    // the blocks found so far
    IrBlock exit;
    bool ends_invocation; // and so it has no exit
    SpirvValue *returned; // where there is one OpReturnValue
    IrValue *locals;      // that hold the result, where there are more
    Vector(Construct) constructs;
} Call;

static SpirvValue *inline_function(SpirvShader *shader, uint32_t id, const SpirvInstruction *site);

static IrValue *new_locals(SpirvShader *shader, SpirvType *type) {
    IrValue *locals = shader_new_value(shader, type)->at;
    const uint32_t *widths = shader_widths(shader, type);
    for (uint32_t i = 0; i < type->scalars; i++)
        locals[i] = ir_variable(shader->builder, widths[i]);
    return locals;
}

static void write_locals(SpirvShader *shader, const IrValue *locals, const SpirvValue *value) {
    shader_untrace(shader, value);
    shader_spend(shader, value->type->scalars);
    for (uint32_t i = 0; i < value->type->scalars; i++)
        ir_store(shader->builder, locals[i], value->at[i]);
}

static SpirvValue *read_locals(SpirvShader *shader, const IrValue *locals, SpirvType *type) {
    SpirvValue *value = shader_new_value(shader, type);
    const uint32_t *widths = shader_widths(shader, type);
    for (uint32_t i = 0; i < type->scalars; i++)
        value->at[i] = ir_load(shader->builder, locals[i], widths[i], false);
    return value;
}

static const IrValue *phi_locals(SpirvShader *shader, uint32_t phi) {
    const IrValue *locals = shader_entity(shader, phi)->phi;
    if (!locals)
        shader_malformed(shader, SpvOpPhi);
    return locals;
}

static void set_phis(SpirvShader *shader, const Entity *label) {
    for (uint32_t i = 0; i < label->label.sources.count; i++) {
        PhiSource source = label->label.sources.items[i];
        const SpirvInstruction *phi = shader_definition(shader, source.phi);
        const SpirvValue *value = shader_value(shader, source.value);
        shader_expect(shader, phi, value->type->id == phi->type);
        write_locals(shader, phi_locals(shader, source.phi), value);
    }
}

static IrBlock target_block(SpirvShader *shader, Call *call, const SpirvInstruction *branch, uint32_t operand) {
    uint32_t id = shader_word(shader, branch, operand);
    shader_expect(shader, branch, shader_definition(shader, id)->opcode == SpvOpLabel && id != call->labels.items[0]);
    Entity *label = shader_entity(shader, id);
    shader_expect(shader, branch, label->label.function == call->function);
    if (label->label.call != call->number) {
        label->label.call = call->number;
        label->label.block = ir_block(shader->builder);
        vector_push(shader->arena, &call->labels, id);
    }
    return label->label.block;
}

static void lower_switch(SpirvShader *shader, Call *call, const SpirvInstruction *instruction) {
    const SpirvValue *selector = shader_lanes(shader, instruction, 0, SpvOpTypeInt, 1, 0);
    uint32_t words = selector->type->width == 64 ? 2 : 1;
    shader_spend(shader, instruction->count);
    Vector(IrCase) cases = {0};
    for (uint32_t i = 2; i < instruction->count; i += words + 1) {
        IrBlock target = target_block(shader, call, instruction, i + words);
        uint64_t literal = instruction->operands[i] | (words == 2 ? (uint64_t)instruction->operands[i + 1] << 32 : 0);
        vector_push(shader->arena, &cases, (IrCase){literal, target});
    }
    ir_switch(shader->builder, selector->at[0], cases.items, cases.count, target_block(shader, call, instruction, 1));
}

static void lower_return(SpirvShader *shader, Call *call, const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpReturnValue) {
        SpirvValue *value = shader_operand(shader, instruction, 0);
        shader_expect(shader, instruction, value->type == call->type);
        if (call->locals)
            write_locals(shader, call->locals, value);
        else
            call->returned = value;
    } else {
        shader_expect(shader, instruction, call->type->kind == SpvOpTypeVoid);
    }
    if (call->ends_invocation) {
        if (shader->world->stage != SpvExecutionModelTessellationControl)
            shader_write_outputs(shader);
        ir_return(shader->builder);
    } else {
        ir_jump(shader->builder, call->exit);
    }
}

static void discard(SpirvShader *shader) {
    if (shader->world->stage != SpvExecutionModelFragment)
        shader_forbidden(shader, "a discard outside fragment shaders");
    ir_discard(shader->builder, false);
}

// False if the instruction does not end its block.
static bool lower_terminator(SpirvShader *shader, Call *call, const Entity *label,
                             const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    switch (instruction->opcode) {
    case SpvOpBranch:
        set_phis(shader, label);
        ir_jump(builder, target_block(shader, call, instruction, 0));
        return true;
    case SpvOpBranchConditional: {
        set_phis(shader, label);
        IrValue condition = shader_lanes(shader, instruction, 0, SpvOpTypeBool, 1, 0)->at[0];
        IrBlock yes = target_block(shader, call, instruction, 1);
        ir_branch(builder, condition, yes, target_block(shader, call, instruction, 2));
        return true;
    }
    case SpvOpSwitch:
        set_phis(shader, label);
        lower_switch(shader, call, instruction);
        return true;
    case SpvOpReturn:
    case SpvOpReturnValue: lower_return(shader, call, instruction); return true;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
        discard(shader);
        ir_return(builder);
        return true;
    case SpvOpEmitMeshTasksEXT: shader_lower_mesh_instruction(shader, instruction); return true;
    case SpvOpUnreachable: ir_unreachable(builder); return true;
    default: return false;
    }
}

static void lower_instruction(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    shader->subject = 0;
    switch (instruction->opcode) {
    case SpvOpPhi:
        shader->result =
            read_locals(shader, phi_locals(shader, instruction->id), shader_type(shader, instruction->type));
        return;
    case SpvOpUndef: shader->result = shader_poison(shader, shader_type(shader, instruction->type)); return;
    case SpvOpFunctionCall:
        shader->result = inline_function(shader, shader_word(shader, instruction, 0), instruction);
        return;
    case SpvOpDemoteToHelperInvocation:
        ir_guarantee(builder, DISCARD_DEMOTES);
        shader_note_demotion(shader);
        discard(shader);
        return;
    case SpvOpIsHelperInvocationEXT:
        shader_result_lanes(shader, instruction, SpvOpTypeBool, 1)->at[0] =
            ir_built_in(builder, SpvBuiltInHelperInvocation, 0);
        return;
    case SpvOpSetMeshOutputsEXT: shader_lower_mesh_instruction(shader, instruction); return;
    case SpvOpAssumeTrueKHR:
        ir_require(builder, shader_lanes(shader, instruction, 0, SpvOpTypeBool, 1, 0)->at[0]);
        return;
    case SpvOpLabel:
    case SpvOpFunctionEnd: diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "a block has no terminator");
    default:
        if (shader_lower_cooperative(shader, instruction) || shader_lower_ray_query(shader, instruction) ||
            shader_lower_promised_float(shader, instruction) || shader_lower_fma(shader, instruction))
            return;
        if (!shader_lower_memory(shader, instruction) && !shader_lower_arithmetic(shader, instruction) &&
            !shader_lower_composite(shader, instruction) && !shader_lower_synchronization(shader, instruction) &&
            !shader_lower_image(shader, instruction) && !shader_lower_interpolation(shader, instruction) &&
            !shader_lower_math(shader, instruction) && !shader_lower_subgroup(shader, instruction))
            shader_unsupported(shader, spirv_opcode_name(instruction->opcode));
    }
}

// Indexing has seen the function's OpFunctionEnd, which stops this loop if nothing else does.
static void lower_block(SpirvShader *shader, Call *call, const Entity *label) {
    for (uint32_t position = label->position + 1;; position++) {
        const SpirvInstruction *instruction = shader->module->instructions.items[position];
        shader_spend(shader, 1);
        if (instruction->opcode == SpvOpLoopMerge && label->label.call == call->number)
            vector_push(shader->arena, &call->constructs,
                        (Construct){label->label.block, shader_word(shader, instruction, 0), true});
        if (instruction->opcode == SpvOpSelectionMerge)
            vector_push(shader->arena, &call->constructs,
                        (Construct){ir_current_block(shader->builder), shader_word(shader, instruction, 0)});
        if (shader_ignores(shader, instruction))
            continue;
        ir_locate(shader->builder, position + 1);
        ir_guarantee(shader->builder, shader_result_guarantees(shader, instruction));
        if (lower_terminator(shader, call, label, instruction))
            return;
        lower_instruction(shader, instruction);
        if (instruction->id)
            shader->values[instruction->id] = shader->result;
    }
}

// Gives the parameters their values, and returns the function's first label.
static uint32_t bind_parameters(SpirvShader *shader, const Entity *function, const SpirvInstruction *site) {
    uint32_t bound = 0;
    for (uint32_t position = function->position + 1;; position++) {
        const SpirvInstruction *instruction = shader->module->instructions.items[position];
        shader_spend(shader, 1);
        if (instruction->opcode == SpvOpLabel)
            return instruction->id;
        if (shader_ignores(shader, instruction))
            continue;
        if (!site || instruction->opcode != SpvOpFunctionParameter)
            shader_malformed(shader, SpvOpFunction);
        SpirvValue *argument = shader->values[instruction->id] = shader_operand(shader, site, ++bound);
        shader_expect(shader, site, argument->type->id == instruction->type);
    }
}

// Only now is it known which merge blocks can be reached.
static void mark_merges(SpirvShader *shader, const Call *call) {
    for (const Construct *it = call->constructs.items; it < vector_end(&call->constructs); it++) {
        if (shader_definition(shader, it->merge)->opcode != SpvOpLabel)
            shader_malformed(shader, it->is_loop ? SpvOpLoopMerge : SpvOpSelectionMerge);
        const Entity *merge = shader_entity(shader, it->merge);
        if (merge->label.call != call->number)
            continue;
        ir_merge(shader->builder, it->header, merge->label.block);
        if (it->is_loop)
            ir_loop_exit(shader->builder, it->header, merge->label.block);
    }
}

// `site` is the OpFunctionCall, or NULL for the entry point. The body starts in the block that is open.
static SpirvValue *inline_function(SpirvShader *shader, uint32_t id, const SpirvInstruction *site) {
    const SpirvInstruction *definition = shader_definition(shader, id);
    if (definition->opcode != SpvOpFunction || (site && site->type != definition->type))
        shader_malformed(shader, SpvOpFunctionCall);
    Entity *function = shader_entity(shader, id);
    if (function->function.active)
        shader_forbidden(shader, "recursion");
    function->function.active = true;
    shader_descend(shader);

    Call call = {++shader->calls, function, shader_type(shader, definition->type),
                 .ends_invocation = !site && shader->world->stage != SpvExecutionModelMeshEXT};
    vector_push(shader->arena, &call.labels, bind_parameters(shader, function, site));
    if (!call.ends_invocation)
        call.exit = ir_call_exit(shader->builder);
    if (function->function.returns > 1)
        call.locals = new_locals(shader, call.type);
    for (uint32_t i = 0; i < function->function.phis.count; i++) {
        const SpirvInstruction *phi = shader_definition(shader, function->function.phis.items[i]);
        shader_entity(shader, phi->id)->phi = new_locals(shader, shader_type(shader, phi->type));
    }
    for (uint32_t i = 0; i < call.labels.count; i++) {
        const Entity *label = shader_entity(shader, call.labels.items[i]);
        if (i)
            ir_enter(shader->builder, label->label.block);
        lower_block(shader, &call, label);
    }
    mark_merges(shader, &call);

    shader->depth--;
    function->function.active = false;
    if (call.ends_invocation)
        return NULL;
    ir_enter(shader->builder, call.exit);
    if (call.locals)
        return read_locals(shader, call.locals, call.type);
    return call.returned ? call.returned : shader_poison(shader, call.type);
}

const IrProgram *spirv_lower(SpirvShader *shader, const Target *target) {
    world_apply_target(shader->world, target);
    const SpirvModule *module = shader->module;
    spirv_require_vetted(shader->diagnostics, module);
    shader->builder = ir_begin(shader->diagnostics, shader->world, SIDE_SPIRV);
    shader->values = arena_array(shader->arena, SpirvValue *, module->definitions.count);
    shader->dispatch = target->dispatch;
    shader->safety = target->safety;
    shader->has_fences = target->version.value >= 30200 || world_has_workgroups(shader->world) ||
                         shader->world->stage == SpvExecutionModelTessellationControl;
    shader_read_fast_math(shader);
    shader_bound_constants(shader);
    shader_begin_guarantees(shader);
    shader_begin_record_stage(shader);
    // Constants and global variables are made first, where they dominate every use.
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        if (!instruction->id || !shader_uses(shader, instruction->id))
            continue;
        ir_locate(shader->builder, position + 1);
        if (instruction->opcode == SpvOpVariable) {
            shader_lower_variable(shader, instruction);
            shader->values[instruction->id] = shader->result;
        } else {
            shader_value(shader, instruction->id);
        }
    }
    shader_initialize_workgroup(shader);
    inline_function(shader, shader->entry->operands[1], NULL);
    if (shader->world->stage == SpvExecutionModelMeshEXT)
        shader_end_mesh(shader);
    shader_check_treatments(shader);
    return ir_finish(shader->builder);
}
