// The moves. Each makes one change, or returns false with the module still valid: at most unused code is left behind.
#pragma once

#include "fuzzers/mutate/site.h"

// statements.c
bool move_add_atomic(Mutation *mutation);
bool move_add_load(Mutation *mutation);
bool move_add_store(Mutation *mutation);
bool move_use_again(Mutation *mutation);
bool move_add_barrier(Mutation *mutation);
bool move_repeat(Mutation *mutation);

// rewrite.c
bool move_change_opcode(Mutation *mutation);
bool move_change_operand(Mutation *mutation);
bool move_change_index(Mutation *mutation);
bool move_change_pointer(Mutation *mutation);
bool move_change_order(Mutation *mutation);
bool move_copy_operand(Mutation *mutation);
bool move_choose_pointer(Mutation *mutation);
bool move_hoist(Mutation *mutation);

// structure.c
bool move_wrap_in_branch(Mutation *mutation);
bool move_wrap_in_switch(Mutation *mutation);
bool move_add_exit(Mutation *mutation);
bool move_add_discard(Mutation *mutation);
bool move_add_interlock(Mutation *mutation);

// loops.c
bool move_wrap_in_loop(Mutation *mutation);
bool move_add_exchange_loop(Mutation *mutation);

// outline.c
bool move_outline(Mutation *mutation);

// annotate.c
bool move_qualify(Mutation *mutation);
bool move_rename(Mutation *mutation);

// options.c
bool move_change_option(Mutation *mutation);

// remove.c
bool move_remove(Mutation *mutation);
