#version 450
#extension GL_EXT_shader_atomic_float : require
layout(binding = 0) buffer Totals { float sum; } totals;

float add(float amount) { return atomicAdd(totals.sum, amount); }

void main() { add(1.0); }
