// The signatures of the instructions that compute a value from values. One table tells how to build each, which of its
// operands may change, and which others can take its place.
//
// A form is a letter for the result, a colon, and a letter for each operand. Most are relative to one type T, which is
// drawn from the signature's domain. A capital or a digit stands for any value of a type:
//
//   T  that type        Y  T with either sign    S  a lane of T          H  T with the other width of floats
//   B  a bool a lane    I  an int a lane         N  any integer a lane   A  a 32-bit integer with T's sign
//   Z  a bool           U  a uint                L  a uvec4              2, 4  a vec2, a vec4
//   M  a matrix whose columns are T              W  its transpose        V  one of its rows
//   R  a matrix that M can be multiplied by      P  that product         Q  a square matrix of T
//   D  a struct of two T                         X  a struct of T and I
//
// The others are guarded, so that the instruction is defined:
//
//   l, h  the bounds of a range      d  a positive divisor       p  a value that is not negative
//   o, n  a bit field                e  a small exponent         r  a float that every integer type can hold
//   i  a lane's number               s  the subgroup scope       g  a group operation, with its cluster size
//   u  one that has no clusters      k  a constant below 3       j  a number below 4
//   v  a ballot that all agree on    f  the format of packed bytes, if T is a scalar
//   &  a variable of type T          ^  a variable of type I     @  an interpolated input of type T
//   x  an offset within a pixel
#pragma once

#include "fuzzers/mutate/areas.h"
#include "spirv/module.h"

typedef enum { SET_CORE, SET_STANDARD, SET_TRINARY } InstructionSet;

typedef enum {
    DOMAIN_BOOL = 1 << 1, // by NumericKind
    DOMAIN_UINT = 1 << 2,
    DOMAIN_INT = 1 << 3,
    DOMAIN_FLOAT = 1 << 4,
    DOMAIN_VECTOR = 1 << 5,
    DOMAIN_THREE = 1 << 6,
    DOMAIN_32 = 1 << 7,
    DOMAIN_BYTES = 1 << 8,     // four of them, as a vector or in a scalar
    DOMAIN_TOGETHER = 1 << 9,  // other invocations must run it too
    DOMAIN_FRAGMENT = 1 << 10, // only fragment shaders have it
} Domain;

typedef struct {
    InstructionSet set;
    uint32_t number; // the opcode, or the number in the set
    const char *form;
    uint32_t domain; // of Domain
    Feature feature; // FEATURE_KINDS for none
} Signature;

// NULL if the table has none for it.
const Signature *signature_of(const SpirvModule *module, const SpirvInstruction *instruction);
// One whose feature is among those, and whose domain has none of the `excluded` bits; NULL if there is none.
const Signature *signature_pick(Random *random, Features features, uint32_t excluded);
// Likewise, one with the same form and domain.
const Signature *signature_pick_like(Random *random, Features features, const Signature *signature);
// Whether the instruction's operand of that index may take any value of its type.
bool signature_is_free(const Signature *signature, uint32_t operand);
// NULL for SET_CORE.
const char *signature_set_name(InstructionSet set);
