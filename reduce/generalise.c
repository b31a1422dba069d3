// From a repro to the plainest module that has the same cause.
//
// A key says where a fault shows, and one cause can show in many places. So the key may change on the way, as far as
// key_change.h allows: a repro that can be cut down to another fault has nothing new to tell until that one is mended.
#include "reduce/driver.h"
#include "reduce/passes.h"

enum { MOST_DETOURS = 64 };

static Best save(const Driver *driver, Arena *arena) {
    Best saved = driver->best;
    saved.module = spirv_clone(arena, saved.module);
    return saved;
}

static void restore(Driver *driver, const Best *saved) {
    driver->best = *saved;
    driver->best.module = spirv_clone(&driver->kept, saved->module);
}

// Steps that may make the module less plain at first. Each is kept if the module is plainer once it is reduced again.
static const Step detours[] = {
    {pass_store_instead, SINGLY, CHANGE_ROUTE, 1},         {pass_expose_values, SINGLY, CHANGE_ROUTE, EXPOSE_WAYS},
    {pass_change_shapes, SINGLY, CHANGE_FORM, 2},          {pass_move_to_buffers, SINGLY, CHANGE_ROUTE, 2},
    {pass_size_descriptor_arrays, SINGLY, CHANGE_FORM, 1}, {pass_initialise_workgroup, SINGLY, CHANGE_NONE, 1},
};

// Code that never runs may use memory that nothing sets. Once it is set the guard can go, but only if the store has not
// gone first.
static void remove_guards(Driver *driver) {
    for (uint32_t target = 0; target < 2; target++) {
        for (uint32_t site = driver_cut(driver, pass_fold_branches, target, 0, 0).sites; site-- > 0;) {
            Cut cut = driver_cut(driver, pass_fold_branches, target, site, site + 1);
            driver_offer(driver, &cut, CHANGE_CUT, true);
        }
    }
}

static bool take_detour(Driver *driver, const Step *step, uint32_t argument, uint32_t site) {
    Arena arena = {0};
    Best before = save(driver, &arena);
    Cut cut = driver_cut(driver, step->pass, argument, site, site + 1);
    bool gains = driver_offer(driver, &cut, step->change, false);
    if (gains) {
        if (step->pass == pass_initialise_workgroup)
            remove_guards(driver);
        driver_descend(driver);
        gains = measure_is_less(&driver->best.measure, &before.measure, true);
        if (!gains)
            restore(driver, &before);
    }
    arena_free(&arena);
    return gains;
}

static bool take_any_detour(Driver *driver) {
    for (const Step *step = detours; step < detours + COUNT_OF(detours); step++) {
        for (uint32_t argument = 0; argument < step->arguments; argument++) {
            uint32_t sites = driver_cut(driver, step->pass, argument, 0, 0).sites;
            for (uint32_t site = 0; site < sites && site < MOST_DETOURS; site++)
                if (take_detour(driver, step, argument, site))
                    return true;
        }
    }
    return false;
}

static void simplify(Driver *driver) {
    driver_descend(driver);
    while (take_any_detour(driver))
        continue;
}

// A translator that loses track of a load moves it past stores, barriers and atomics alike. The atomic stands for all.
static bool move_load_past_atomic(Driver *driver) {
    if (driver->best.key.category != FAULT_MOVED_LOAD ||
        fault_key_is(driver->best.key, FAULT_MOVED_LOAD, "past-atomic", NULL))
        return false;
    Arena arena = {0};
    Best before = save(driver, &arena);
    bool moved = false;
    uint32_t sites = driver_cut(driver, pass_interpose_atomics, 0, 0, 0).sites;
    for (uint32_t site = 0; !moved && site < sites && site < MOST_DETOURS; site++) {
        Cut cut = driver_cut(driver, pass_interpose_atomics, 0, site, site + 1);
        moved = driver_offer(driver, &cut, CHANGE_FORM, false) &&
                fault_key_is(driver->best.key, FAULT_MOVED_LOAD, "past-atomic", NULL);
        if (!moved)
            restore(driver, &before);
    }
    arena_free(&arena);
    return moved;
}

// Sharing a pointer between blocks makes a module smaller, but should stay only if the fault needs it.
static void localise_pointers(Driver *driver) {
    for (uint32_t site = driver_cut(driver, pass_copy_far_pointers, 0, 0, 0).sites; site-- > 0;) {
        Cut cut = driver_cut(driver, pass_copy_far_pointers, 0, site, site + 1);
        driver_offer(driver, &cut, CHANGE_NONE, false);
    }
}

SpirvModule *reduce_generalise(Arena *arena, const SpirvModule *module, const ReduceTest *test) {
    Driver driver;
    driver_start(&driver, module, test, true);
    // What is out of the ordinary goes first, so that the key cannot slide to a fault that hid in it.
    driver.latitude = CHANGE_FORM;
    driver_descend(&driver);
    driver.latitude = CHANGE_CUT;
    simplify(&driver);
    // What the barrier or the store needed can go now, though that may bring a store back in the atomic's place.
    if (move_load_past_atomic(&driver))
        simplify(&driver);
    if (move_load_past_atomic(&driver)) {
        driver.latitude = CHANGE_NONE;
        driver_descend(&driver);
    }
    localise_pointers(&driver);
    return driver_finish(&driver, arena);
}
