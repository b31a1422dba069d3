"""Modules that are too large, too deep or too dear in one way each."""

import struct
from collections.abc import Iterable

ADD = "%old = OpAtomicIAdd %uint %cell %one %zero %one"


def assembly(body: Iterable[str] = (ADD,), names: Iterable[str] = (), types: Iterable[str] = (),
             functions: Iterable[str] = (), version: str = "; Version: 1.3") -> str:
    """A compute shader in which %cell points to a counter in a storage buffer."""
    return "\n".join([
        version, "OpCapability Shader", "OpMemoryModel Logical GLSL450", 'OpEntryPoint GLCompute %main "main"',
        "OpExecutionMode %main LocalSize 1 1 1", *names, "OpDecorate %Block Block",
        "OpMemberDecorate %Block 0 Offset 0", "OpDecorate %buffer DescriptorSet 0", "OpDecorate %buffer Binding 0",
        "%void = OpTypeVoid", "%function = OpTypeFunction %void", "%bool = OpTypeBool", "%uint = OpTypeInt 32 0",
        "%zero = OpConstant %uint 0", "%one = OpConstant %uint 1", "%true = OpConstantTrue %bool",
        "%Block = OpTypeStruct %uint", "%block_ptr = OpTypePointer StorageBuffer %Block",
        "%cell_ptr = OpTypePointer StorageBuffer %uint", "%buffer = OpVariable %block_ptr StorageBuffer", *types,
        "%main = OpFunction %void None %function", "%entry = OpLabel",
        "%cell = OpAccessChain %cell_ptr %buffer %zero", *body, "OpReturn", "OpFunctionEnd", *functions, ""])


def with_bound(binary: bytes, bound: int) -> bytes:
    return binary[:12] + struct.pack("<I", bound) + binary[16:]


def nested_arrays(depth: int) -> str:
    return assembly(types=["%t0 = OpTypeArray %uint %one",
                           *(f"%t{i + 1} = OpTypeArray %t{i} %one" for i in range(depth)),
                           f"%null = OpConstantNull %t{depth}"])


def doubling_structs(depth: int) -> str:
    """A type of 2^depth scalars."""
    return assembly(types=["%t0 = OpTypeStruct %uint",
                           *(f"%t{i + 1} = OpTypeStruct %t{i} %t{i}" for i in range(depth)),
                           f"%null = OpConstantNull %t{depth}"])


def nested_selections(depth: int) -> str:
    return assembly([*(f"OpSelectionMerge %m{i} None\nOpBranchConditional %true %b{i} %m{i}\n%b{i} = OpLabel"
                       for i in range(depth)),
                     ADD, *(f"OpBranch %m{i}\n%m{i} = OpLabel" for i in reversed(range(depth)))])


def doubling_calls(depth: int) -> str:
    """2^depth atomics once the calls are inlined."""
    def function(i: int, body: str) -> str:
        return f"%f{i} = OpFunction %void None %function\n%l{i} = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"

    return assembly([f"%call = OpFunctionCall %void %f{depth}"], functions=[
        function(0, "%place = OpAccessChain %cell_ptr %buffer %zero\n" + ADD.replace("%cell", "%place")),
        *(function(i + 1, f"%a{i} = OpFunctionCall %void %f{i}\n%b{i} = OpFunctionCall %void %f{i}")
          for i in range(depth))])


def equal_names(count: int, body: Iterable[str] = (ADD,)) -> str:
    """SPIRV-Tools takes quadratic time to tell them apart."""
    return assembly(body, names=(f'OpName %c{i} "same"' for i in range(count)),
                    types=(f"%c{i} = OpUndef %uint" for i in range(count)))


def doubling_macros(depth: int, seed: str) -> str:
    """Defines M<depth> as 2^depth copies of the seed."""
    return f"#define M0 {seed}\n" + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(depth))


def glsl(body: str, before: str = "") -> str:
    return ("#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer Block { uint n, a, b; };\n"
            f"{before}\nvoid main() {{ {body} }}\n")


def metal(body: str, before: str = "") -> str:
    """For assembly(): `cell` is the counter."""
    return ("#include <metal_stdlib>\nusing namespace metal;\nstruct Block { uint n, a, b; };\n"
            f"{before}\nkernel void main0(device Block& block [[buffer(0)]]) {{\n"
            f"device atomic_uint* cell = (device atomic_uint*)&block.n;\n{body}\n}}\n")
