// The operators. Each makes one change, or returns false with the module still valid: at most unused code is left
// behind.
#pragma once

#include "fuzzers/mutate/site.h"

// statements.c
bool operator_add_atomic(Mutation *mutation);
bool operator_add_load(Mutation *mutation);
bool operator_add_store(Mutation *mutation);
bool operator_use_again(Mutation *mutation);
bool operator_add_barrier(Mutation *mutation);
bool operator_repeat(Mutation *mutation);

// operations.c
bool operator_add_operation(Mutation *mutation);
bool operator_add_assumption(Mutation *mutation);
bool operator_change_precision(Mutation *mutation);

// composites.c
bool operator_load_part(Mutation *mutation);
bool operator_store_part(Mutation *mutation);

// interface.c
bool operator_add_varying(Mutation *mutation);
bool operator_use_built_in(Mutation *mutation);
bool operator_use_stage_variable(Mutation *mutation);
bool operator_change_mode(Mutation *mutation);

// textures.c
bool operator_use_image(Mutation *mutation);

// rays.c
bool operator_add_ray_query(Mutation *mutation);

// specialize.c
bool operator_add_specialization(Mutation *mutation);

// rewrite.c
bool operator_change_opcode(Mutation *mutation);
bool operator_change_operand(Mutation *mutation);
bool operator_change_index(Mutation *mutation);
bool operator_change_pointer(Mutation *mutation);
bool operator_change_order(Mutation *mutation);
bool operator_copy_operand(Mutation *mutation);
bool operator_choose_pointer(Mutation *mutation);
bool operator_hoist(Mutation *mutation);

// structure.c
bool operator_wrap_in_branch(Mutation *mutation);
bool operator_wrap_in_switch(Mutation *mutation);
bool operator_add_exit(Mutation *mutation);
bool operator_add_discard(Mutation *mutation);
bool operator_add_interlock(Mutation *mutation);

// jumps.c
bool operator_add_switch(Mutation *mutation);
bool operator_split_return(Mutation *mutation);

// loops.c
bool operator_wrap_in_loop(Mutation *mutation);
bool operator_add_exchange_loop(Mutation *mutation);

// outline.c
bool operator_outline(Mutation *mutation);

// annotate.c
bool operator_qualify(Mutation *mutation);
bool operator_rename(Mutation *mutation);

// options.c
bool operator_change_option(Mutation *mutation);

// remove.c
bool operator_remove(Mutation *mutation);
