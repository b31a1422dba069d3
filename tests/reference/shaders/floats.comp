#version 460
// options: --msl-version 2.0
// options: --msl-version 3.1 --msl-invariant-float-math --relax-nan-checks
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require

layout(binding = 0) readonly buffer Given { vec4 a, b, c; f16vec4 h; uvec4 n; };
layout(binding = 1) writeonly buffer Results { vec4 v[12]; f16vec4 g[2]; uvec4 w[1]; };

void main() {
    v[0] = asin(a) + acos(a) + atan(a) + atan(a, b) + sinh(a) + cosh(a) + tanh(a) + asinh(a) + acosh(a) + atanh(a);
    v[1] = radians(a) * degrees(b) + mod(a, b);
    v[2] = vec4(length(a), length(a.x), distance(a, b), distance(a.x, b.x));
    v[3] = normalize(a) + normalize(b.x);
    v[4] = faceforward(a, b, c) + faceforward(a.x, b.x, c.x);
    v[5] = reflect(a, b) + reflect(a.x, b.x);
    v[6] = refract(a, b, c.x) + refract(a.x, b.x, c.x);
    vec4 whole;
    ivec4 exponent;
    v[7] = modf(a, whole) + frexp(b, exponent);
    v[8] = ldexp(whole, exponent);
    v[9] = unpackSnorm4x8(n.x) + vec4(unpackHalf2x16(n.y), unpackUnorm2x16(n.z) + unpackSnorm2x16(n.w));
    precise vec4 exact = a * b + dot(a, c);
    v[10] = exact;
    v[11] = mix(vec4(h), b, notEqual(a, b));
    g[0] = tanh(h) + f16vec4(a) * h.x;
    g[1] = radians(h) + reflect(h.x, h.y) + refract(h.x, h.y, h.z);
    w[0] = uvec4(packSnorm4x8(a), packHalf2x16(a.xy), packUnorm2x16(b.xy), packSnorm2x16(b.zw));
}
