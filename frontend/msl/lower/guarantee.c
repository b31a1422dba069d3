// What the MSL's qualifiers and attributes guarantee (ir/guarantee.h).
#include "frontend/msl/lower/internal.h"

uint32_t lower_qualifier_guarantees(uint32_t qualifiers) {
    return (qualifiers & QUALIFIER_VOLATILE ? GUARANTEE_VOLATILE : 0) |
           (qualifiers & QUALIFIER_COHERENT ? GUARANTEE_COHERENT : 0);
}

uint32_t lower_statement_guarantees(const Function *function, const Statement *statement) {
    bool is_exact = statement->at->float_mode == FLOAT_MODE_EXACT;
    const Syntax *declarations[] = {function->syntax, function->prototype};
    for (size_t i = 0; i < COUNT_OF(declarations); i++)
        for (const Syntax *it = declarations[i] ? declarations[i]->attributes : NULL; it; it = it->next)
            is_exact |= msl_spells(it->at, "optnone");
    return is_exact ? GUARANTEE_NO_CONTRACTION : statement->at->float_mode == FLOAT_MODE_SAFE ? OPERATION_IS_SAFE : 0;
}

// The elements of an array of buffers are declared one by one.
void lower_declare(Lowering *lowering, uint32_t object, bool is_texture, uint32_t given, uint32_t line) {
    IrDeclared *it = &lowering->declared[object];
    if (!it->line[is_texture] || it->given[is_texture] & ~given) {
        it->given[is_texture] = it->line[is_texture] ? it->given[is_texture] & given : given;
        it->line[is_texture] = line;
    }
}

void lower_promises(Lowering *lowering) {
    lowering->declared = arena_array(lowering->arena, IrDeclared, lowering->world->objects.count);
    for (uint32_t i = 0; i < lowering->interface->resources.count; i++) {
        const Resource *resource = &lowering->interface->resources.items[i];
        const Binding *binding = &lowering->target->bindings.items[i];
        if (!binding->variable)
            continue;
        uint32_t object = world_object_of(lowering->world, binding->variable);
        bool is_texture = binding->kind == SLOT_TEXTURE;
        if (!is_texture && binding->kind != SLOT_BUFFER && binding->kind != SLOT_BACKING)
            continue;
        uint32_t given = lower_qualifier_guarantees(resource->leaf->qualifiers);
        given |= resource->is_coherent_texture ? GUARANTEE_COHERENT : 0;
        given |=
            msl_find_attribute(&resource->declaration->attributes, "raster_order_group") ? GUARANTEE_RASTER_ORDER : 0;
        lower_declare(lowering, object, is_texture, given, resource->declaration->at->line);
        lowering->declared[object].is_table |= binding->is_table;
    }
    *ir_promises(lowering->ir) =
        (IrPromises){.version = lowering->msl->dialect.version,
                     .waived = lowering->target->omits_texture_fences ? GUARANTEE_TEXTURE_FENCE : 0,
                     .declared = lowering->declared};
}
