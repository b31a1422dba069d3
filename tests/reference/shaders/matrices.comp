#version 460
// options: --msl-version 1.2
// options: --msl-version 3.0 --msl-invariant-float-math --force-zero-initialized-variables
#extension GL_EXT_scalar_block_layout : require

struct Inner { vec3 v; float f; mat2x3 m; };
struct Outer { Inner inner[2]; mat3x2 list[2]; float tail[5]; };

layout(binding = 0, std140, row_major) uniform Padded { Outer padded; mat4 square; uint i; };
layout(binding = 1, std430) buffer Natural { Outer natural; mat3 three; mat4 four; vec4 v; };
layout(binding = 2, scalar, row_major) buffer Packed { Outer packed; mat2 two; mat3x2 open[]; };
shared mat2 cached;

void main() {
    natural = padded;
    packed = natural;
    open[i][1] = padded.list[i & 1][i % 3];
    cached = inverse(two);
    two = cached * transpose(cached);
    three = inverse(three) + padded.inner[1].m * packed.list[0] * determinant(square);
    four = inverse(square) + outerProduct(v, square[i & 3]);
    v = v * square + square * v;
}
