#version 460
// The MSL keeps all lanes of the first sample, and its unused ones do not stand for those of the second.
// options: --msl-version 2.0

layout(binding = 0) uniform sampler2D plane;
layout(location = 0) in vec4 p;
layout(location = 0) out vec2 c;

void main() {
    c = vec2(texture(plane, p.xy).x, texture(plane, p.zw).y);
}
