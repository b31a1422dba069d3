#version 460
// options: --msl-version 2.0 --msl-argument-buffers --msl-discrete-descriptor-set 1
// options: --msl-version 2.0 --msl-dynamic-buffer 0 1 --msl-dynamic-buffer 1 0
// options: --msl-version 2.0 --msl-inline-uniform-block 0 1
// options: --msl-resource-binding 0 0 1 7 0 0 --msl-resource-binding 0 1 1 3 0 0 --msl-resource-binding 1 0 1 9 0 0 --msl-push-constant-buffer 5

layout(set = 0, binding = 0) buffer List { uint items[]; };
layout(set = 0, binding = 1) uniform Step { uint step; };
layout(set = 1, binding = 0) buffer Total { uint total; };
layout(push_constant) uniform Bias { uint bias; };
layout(constant_id = 3) const int factor = 2;
const int scale = factor * 3 - 1;

void main() {
    total = items.length() * scale + items[0] + step + bias;
}
