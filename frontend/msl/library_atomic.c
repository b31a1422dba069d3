// The atomic functions on buffers and threadgroup memory: section 6.16 of the MSL specification.
#include "frontend/msl/library.h"

static const struct {
    const char *name;
    AtomicKind kind;
    Operation on_unsigned, on_signed;
} operations[] = {
    {"fetch_add", ATOMIC_UPDATE, OP_ADD, OP_ADD},
    {"fetch_sub", ATOMIC_UPDATE, OP_SUB, OP_SUB},
    {"fetch_and", ATOMIC_UPDATE, OP_AND, OP_AND},
    {"fetch_or", ATOMIC_UPDATE, OP_OR, OP_OR},
    {"fetch_xor", ATOMIC_UPDATE, OP_XOR, OP_XOR},
    {"fetch_min", ATOMIC_UPDATE, OP_UMIN, OP_SMIN},
    {"fetch_max", ATOMIC_UPDATE, OP_UMAX, OP_SMAX},
    {"min", ATOMIC_UPDATE, OP_UMIN, OP_SMIN},
    {"max", ATOMIC_UPDATE, OP_UMAX, OP_SMAX},
    {"load", ATOMIC_LOAD},
    {"store", ATOMIC_STORE},
    {"exchange", ATOMIC_EXCHANGE},
    {"compare_exchange_weak", ATOMIC_COMPARE_EXCHANGE},
};

bool msl_atomic_operation(const char *name, size_t length, Scalar scalar, IrAtomic *atomic, bool *yields) {
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (strncmp(name, operations[i].name, length) != 0 || operations[i].name[length])
            continue;
        *atomic = (IrAtomic){operations[i].kind,
                             msl_scalar_is_signed(scalar) ? operations[i].on_signed : operations[i].on_unsigned,
                             msl_scalar_width(scalar), msl_scalar_is_float(scalar)};
        *yields = atomic->kind == ATOMIC_UPDATE ? name[0] == 'f' : atomic->kind != ATOMIC_STORE;
        return true;
    }
    return false;
}

Value msl_compare_exchange(Msl *msl, IrAtomic *atomic, const Value *expected, const Type *type) {
    Value pointer = msl_convert(msl, expected, msl_pointer_type(msl, type, SPACE_THREAD), "expected value");
    Value place = msl_dereference(msl, &pointer);
    if (type->kind == TYPE_VECTOR)
        place = msl_element_at(msl, &place, 0);
    IrValue exchanged;
    atomic->weak = true;
    atomic->comparator = msl_load(msl, &place).lanes[0];
    Value old = msl_value(place.type, ir_atomic(msl->ir, atomic, &exchanged));
    msl_store(msl, &place, &old);
    return msl_value(msl_numeric_type(MSL_BOOL, 1), exchanged);
}

static void check_pointer(Msl *msl, const LibraryCall *call, const Type *pointer) {
    if (pointer->kind != TYPE_POINTER || pointer->element->kind != TYPE_ATOMIC)
        msl_reject(msl, "atomic-object",
                   pointer->kind == TYPE_POINTER ? "pointer to a plain type" : msl_type_class(pointer),
                   "`%s` needs a pointer to an atomic type, not %s", call->name, msl_type_text(msl, pointer));
    if (pointer->qualifiers & SPACE_OTHER)
        msl_unsupported(msl, "an atomic in a special address space");
    if (!(pointer->qualifiers & (SPACE_DEVICE | SPACE_THREADGROUP)))
        msl_reject(msl, "atomic-address-space", msl_space_text(pointer->qualifiers),
                   "`%s` works on device or threadgroup memory, not on %s memory", call->name,
                   msl_space_text(pointer->qualifiers));
}

static void check_float(Msl *msl, const LibraryCall *call, const Type *pointer, IrAtomic *atomic) {
    msl_require_version(msl, 30000, "atomic_float");
    if (atomic->kind == ATOMIC_UPDATE) {
        if (atomic->operation != OP_ADD && atomic->operation != OP_SUB)
            msl_reject(msl, "atomic-type", "float", "`%s` does not take atomic_float", call->name);
        atomic->operation = atomic->operation == OP_ADD ? OP_FADD : OP_FSUB;
    }
    if (!(pointer->qualifiers & SPACE_THREADGROUP))
        return;
    // MoltenVK offers these atomics from 3.0 on.
    if (msl->version < 40100 && msl->target->version.basis == BASIS_STATED)
        msl_assume(msl,
                   "Metal's compiler refuses atomic_float in threadgroup memory before 4.1, as its specification says");
    msl_require_version(msl, 40100, "atomic_float in threadgroup memory");
}

static void check_type(Msl *msl, const LibraryCall *call, const Type *pointer, IrAtomic *atomic, bool yields) {
    Scalar scalar = pointer->element->scalar;
    if ((pointer->qualifiers & QUALIFIER_CONST) && atomic->kind != ATOMIC_LOAD)
        msl_reject(msl, "read-only", "atomic", "`%s` writes through a pointer to const", call->name);
    if (scalar == MSL_BOOL)
        msl_unsupported(msl, "atomic_bool");
    if (atomic->kind == ATOMIC_UPDATE && !yields) {
        if (scalar != MSL_ULONG || !(pointer->qualifiers & SPACE_DEVICE))
            msl_reject(msl, "atomic-type", "not a device ulong", "`%s` takes only device atomic_ulong", call->name);
        msl_require_version(msl, 20400, "atomic_ulong");
    } else if (scalar == MSL_FLOAT) {
        check_float(msl, call, pointer, atomic);
    } else if (scalar != MSL_INT && scalar != MSL_UINT) {
        msl_reject(msl, "atomic-type", atomic->width == 64 ? "64-bit integer" : "narrow type", "`%s` does not take %s",
                   call->name, msl_type_text(msl, pointer->element));
    }
}

bool msl_library_atomic(Msl *msl, const LibraryCall *call, Value *result) {
    static const char prefix[] = "atomic_", suffix[] = "_explicit";
    if (strncmp(call->name, prefix, strlen(prefix)) != 0)
        return false;
    const char *name = call->name + strlen(prefix), *end = strstr(name, suffix);
    IrAtomic atomic;
    bool yields;
    if (!end || end[strlen(suffix)] || !msl_atomic_operation(name, end - name, MSL_UINT, &atomic, &yields))
        return false;
    uint32_t operands = atomic.kind == ATOMIC_LOAD ? 1 : atomic.kind == ATOMIC_COMPARE_EXCHANGE ? 3 : 2;
    uint32_t count = operands + (atomic.kind == ATOMIC_COMPARE_EXCHANGE ? 2 : 1);
    if (call->count == count + 1 && msl->version >= 40100)
        msl_unsupported(msl, "an atomic with memory flags");
    msl_require_arguments(msl, call, count, count, "atomic");
    Value pointer = msl_decay(msl, &call->arguments[0]);
    check_pointer(msl, call, pointer.type);
    msl_require_bound(msl, &pointer);
    const Type *cell = pointer.type->element->element;
    msl_atomic_operation(name, end - name, cell->scalar, &atomic, &yields);
    check_type(msl, call, pointer.type, &atomic, yields);
    for (uint32_t i = operands; i < count; i++) {
        if (msl_enum_argument(msl, &call->arguments[i], "memory_order") != 0) {
            msl_require_version(msl, 40100, "an atomic whose order is not relaxed");
            msl_unsupported(msl, "an atomic whose order is not relaxed");
        }
    }
    atomic.pointer = pointer.lanes[0];
    atomic.construct = msl_space_text(pointer.type->qualifiers);
    atomic.sign_from =
        msl_scalar_is_signed(cell->scalar) ? "the pointer's type, atomic_int" : "the pointer's type, atomic_uint";
    if (atomic.kind != ATOMIC_LOAD) {
        atomic.value = msl_convert(msl, &call->arguments[operands - 1], cell, "atomic operand").lanes[0];
        msl_note_write(msl, pointer.type->qualifiers);
    }
    if (atomic.kind == ATOMIC_COMPARE_EXCHANGE) {
        *result = msl_compare_exchange(msl, &atomic, &call->arguments[1], cell);
        return true;
    }
    IrValue old = ir_atomic(msl->ir, &atomic, NULL);
    *result = yields ? msl_value(cell, old) : msl_void();
    return true;
}
