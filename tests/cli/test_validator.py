"""Today's SPIR-V is valid, what is newer than the validator is unsupported, and what is damaged is invalid."""

import struct
import unittest
from pathlib import Path

from harness import BUILD, SIGNED_MAX, CliTest

TOOLS = BUILD / "translators" / "spirv-tools"
NEWER = "may be newer"
# For a module that only counts. It is wrong for none of those below, whose additions have no effect.
COUNTING_MSL = """#include <metal_stdlib>
using namespace metal;
struct Counter { uint count; };
kernel void main0(device Counter& counter [[buffer(0)]]) {
    atomic_fetch_add_explicit((device atomic_uint*)&counter.count, 1u, memory_order_relaxed);
}
"""


def module(declares: str = "", modes: str = "", types: str = "", body: str = "", model: str = "GLSL450",
           size: str = "OpExecutionMode %main LocalSize 1 1 1", stage: str = "GLCompute") -> str:
    """Instructions are parted by semicolons."""
    scope = "%3x" if model == "Vulkan" else "%1x"  # the device scope would need a capability of its own
    return "; Version: 1.3\n" + f"""OpCapability Shader; {declares}; OpMemoryModel Logical {model}
        OpEntryPoint {stage} %main "main"; {size}; {modes}
        OpDecorate %Counter Block; OpMemberDecorate %Counter 0 Offset 0
        OpDecorate %counter DescriptorSet 0; OpDecorate %counter Binding 0
        %void = OpTypeVoid; %function = OpTypeFunction %void; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32
        %0x = OpConstant %uint 0; %1x = OpConstant %uint 1; %3x = OpConstant %uint 3; %Counter = OpTypeStruct %uint
        %to_counter = OpTypePointer StorageBuffer %Counter; %to_uint = OpTypePointer StorageBuffer %uint
        %counter = OpVariable %to_counter StorageBuffer; {types}
        %main = OpFunction %void None %function; %entry = OpLabel; %count = OpAccessChain %to_uint %counter %0x
        %old = OpAtomicIAdd %uint %count {scope} %0x %1x; {body}; OpReturn; OpFunctionEnd
        """.replace(";", "\n")


RECONVERGES = 'OpExtension "SPV_KHR_maximal_reconvergence"', "OpExecutionMode %main MaximallyReconvergesKHR"
# Each has the verdict that a validator which knows it leads to.
FEATURES = {
    "maximal reconvergence": (module(*RECONVERGES), "equivalent"),
    "a subgroup operation under maximal reconvergence": (module(
        f"OpCapability GroupNonUniform; {RECONVERGES[0]}", RECONVERGES[1], "%bool = OpTypeBool",
        "%first = OpGroupNonUniformElect %bool %3x"), "unsupported"),
    "float_controls2": (module(
        'OpCapability FloatControls2; OpExtension "SPV_KHR_float_controls2"',
        "OpExecutionModeId %main FPFastMathDefault %float %0x"), "equivalent"),
    "quad control": (module(
        'OpCapability QuadControlKHR; OpExtension "SPV_KHR_quad_control"', "OpExecutionMode %main RequireFullQuadsKHR",
        size="OpExecutionMode %main OriginUpperLeft", stage="Fragment"), "unsupported"),
    "replicated composites": (module(
        'OpCapability ReplicatedCompositesEXT; OpExtension "SPV_EXT_replicated_composites"',
        types="%pair = OpTypeVector %uint 2; %ones = OpConstantCompositeReplicateEXT %pair %1x"), "equivalent"),
    "cooperative matrices": (module(
        'OpCapability CooperativeMatrixKHR; OpCapability VulkanMemoryModel; OpExtension "SPV_KHR_cooperative_matrix"; '
        'OpExtension "SPV_KHR_vulkan_memory_model"', model="Vulkan",
        types="%8x = OpConstant %uint 8; %matrix = OpTypeCooperativeMatrixKHR %float %3x %8x %8x %0x"), "equivalent"),
    "bfloat16": (module(
        'OpCapability BFloat16TypeKHR; OpExtension "SPV_KHR_bfloat16"', types="%bfloat = OpTypeFloat 16 BFloat16KHR"),
        "unsupported"),
    "LocalSizeId": (module(size="OpExecutionModeId %main LocalSizeId %1x %1x %1x"), "equivalent"),
}
LINKED_LIST = """#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint count; };
layout(binding = 0) buffer List { Node head; };
void main() { atomicAdd(head.next.count, 1u); }
"""
LINKED_LIST_MSL = """#include <metal_stdlib>
using namespace metal;
struct Node { device Node* next; uint count; };
struct List { device Node* head; };
kernel void main0(device List& list [[buffer(0)]]) {
    atomic_fetch_add_explicit((device atomic_uint*)&list.head->next->count, 1u, memory_order_relaxed);
}
"""


def tool(name: str) -> Path:
    if not (TOOLS / name).exists():
        raise unittest.SkipTest("ci/setup has not provided spirv-tools")
    return TOOLS / name


def instruction(opcode: int, *operands: int) -> bytes:
    return struct.pack(f"<{len(operands) + 1}I", len(operands) + 1 << 16 | opcode, *operands)


class Validator(CliTest):
    def binary(self) -> bytes:
        self.program("spirv-as", "--target-env", "vulkan1.0", SIGNED_MAX, "-o", "clean.spv")
        return (self.folder / "clean.spv").read_bytes()

    def test_recent_features_are_never_invalid(self) -> None:
        metal = self.write("count.metal", COUNTING_MSL)
        for name, (text, verdict) in FEATURES.items():
            with self.subTest(name):
                path = self.write("feature.spvasm", text)
                result = self.json("check", path, "--metal", metal, status=None)
                assembler = TOOLS / "spirv-as" if TOOLS.exists() else "spirv-as"
                known = self.program(assembler, path, "-o", "feature.spv", status=None).returncode == 0
                self.assertEqual(result["verdict"], verdict if known else "unsupported", result)
                self.assertEqual(NEWER in result.get("message", ""), not known, result)

    def test_debug_information_on_a_buffer_reference_to_itself(self) -> None:
        source = self.write("list.comp", LINKED_LIST)
        self.program(tool("glslangValidator"), "-V", "-gVS", source, "-o", "list.spv")
        self.assertIn("ForwardRefs", self.program(tool("spirv-dis"), "list.spv").stdout)
        metal = self.write("list.metal", LINKED_LIST_MSL)
        self.assertEqual(self.json("check", "list.spv", "--metal", metal)["verdict"], "equivalent")

    def test_a_needless_layout_is_overlooked_and_hides_no_other_fault(self) -> None:
        metal = self.write("count.metal", COUNTING_MSL)
        text = module(modes="OpDecorate %pair ArrayStride 4", types="%pair = OpTypeArray %uint %3x; "
                      "%to_pair = OpTypePointer Private %pair; %private = OpVariable %to_pair Private")
        self.assertEqual(self.json("check", self.write("a.spvasm", text), "--metal", metal)["verdict"], "equivalent")
        for cause, wrong in {"OpKill": text.replace("OpReturn", "OpKill"),
                             "offset 2": text.replace("Offset 0", "Offset 2"),
                             "Binding": text.replace("OpDecorate %counter Binding 0", "")}.items():
            self.assert_refused(cause, "check", self.write("b.spvasm", wrong), "--metal", metal)

    def test_a_member_inside_a_runtime_array_is_invalid_whichever_validator_is_linked(self) -> None:
        text = module(modes="OpDecorate %rest ArrayStride 4; OpMemberDecorate %Counter 1 Offset 0",
                      body="%word = OpAccessChain %to_uint %counter %1x %1x; OpStore %word %old")
        text = text.replace("0 Offset 0", "0 Offset 4").replace(
            "%Counter = OpTypeStruct %uint", "%rest = OpTypeRuntimeArray %uint\n%Counter = OpTypeStruct %uint %rest")
        path, metal = self.write("a.spvasm", text), self.write("count.metal", COUNTING_MSL)
        self.assertIn("runtime array", self.json("check", path, "--metal", metal, status=2)["message"])

    def test_glslang_and_the_optimizer_are_as_recent_as_the_validator(self) -> None:
        tool("glslangValidator")
        source = self.write("count.comp", """#version 460
            #extension GL_EXT_maximal_reconvergence : require
            layout(binding = 0) buffer Counter { uint count; } counter;
            void main() [[maximally_reconverges]] { atomicAdd(counter.count, 1u); }
            """)
        metal = self.write("count.metal", COUNTING_MSL)
        for path in (source, self.write("size.spvasm", FEATURES["LocalSizeId"][0])):
            result = self.json("check", path, "--optimize", "--metal", metal, environment={"PATH": "/nowhere"})
            self.assertEqual(result["verdict"], "equivalent")

    def test_a_newer_module_is_unsupported_in_every_command(self) -> None:
        binary, text = self.binary(), SIGNED_MAX.read_text()
        shader, model = instruction(17, 1), instruction(14, 0, 1)
        function = binary.index(struct.pack("<I", 5 << 16 | 54))
        unknown_instruction = text.replace("OpAtomicSMax", "OpAtomicMedianKHR")
        cases: dict[str, bytes | str] = {
            "SPIR-V 1.9": binary[:4] + struct.pack("<I", 0x10900) + binary[8:],
            "the capability 60001": binary.replace(shader, shader + instruction(17, 60001)),
            "the opcode 60002": binary.replace(model, model + instruction(60002)),
            "the memory model 60003": binary.replace(model, instruction(14, 0, 60003)),
            "the function control bit 0x40000000":
                binary[:function + 12] + struct.pack("<I", 1 << 30) + binary[function + 16:],
            "the extension SPV_KHR_future": text.replace("OpMemoryModel", 'OpExtension "SPV_KHR_future" OpMemoryModel'),
            "the extension SPV_KHR_median":
                unknown_instruction.replace("OpMemoryModel", 'OpExtension "SPV_KHR_median"\nOpMemoryModel'),
            "the capability FutureKHR": text.replace("OpMemoryModel", "OpCapability FutureKHR\nOpMemoryModel"),
            "SPIR-V 1.8": "; Version: 1.8\n" + unknown_instruction,
        }
        for cause, content in cases.items():
            with self.subTest(cause):
                path = self.write("newer.spv", content)
                result = self.json("check", path, status=125)
                self.assertEqual(result["verdict"], "unsupported")
                self.assertRegex(result["message"], f"^{cause} is unknown to the validator .*{NEWER}")
        for command in ("check", "check --optimize", "translate", "reduce -o small.spv", "confirm --amber a.amber",
                        "triage --out out"):
            with self.subTest(command):
                done = self.mslfuzz(*command.split(), path, status=None if command.startswith("triage") else 125)
                self.assertRegex(done.stdout + done.stderr, "unsupported: .*SPIR-V 1.8 is unknown")
        self.assertFalse((self.folder / "out" / "invalid").exists())

    def test_a_damaged_module_is_invalid(self) -> None:
        binary, text = self.binary(), SIGNED_MAX.read_text()
        cases: dict[str, bytes | str] = {
            "a version that is none": binary[:4] + struct.pack("<I", 0xdeadbeef) + binary[8:],
            "an enumerant beyond all": binary.replace(instruction(14, 0, 1), instruction(14, 0, 0xdeadbeef)),
            "an operand too few": binary.replace(instruction(14, 0, 1), instruction(14, 0)),
            "a misspelt opcode": text.replace("OpAtomicSMax", "OpAtomicMost"),
            "a missing capability": text.replace("OpTypeInt 32 0", "OpTypeInt 64 0"),
        }
        for name, content in cases.items():
            for flags in ([], ["--optimize"]):
                with self.subTest(name, flags=flags):
                    result = self.json("check", self.write("bad.spv", content), *flags, status=2)
                    self.assertEqual(result["verdict"], "invalid")


if __name__ == "__main__":
    unittest.main()
