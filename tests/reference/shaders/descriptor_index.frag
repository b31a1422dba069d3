#version 460
// An index past the array is undefined in the module, so the MSL's copy of the array may be out of range too.
// options: --msl-version 2.0

layout(binding = 0) uniform sampler2D planes[4];
layout(location = 0) flat in int i;
layout(location = 0) out vec4 c;

vec4 chosen() {
    return texture(planes[i], vec2(0.5));
}

void main() {
    c = chosen();
}
