"""What real shaders need of a proof, and --spec-constant: right MSL is proved, and wrong MSL is not."""

from refuting import refutes
from test_language import SUBGROUPS, UNPROVED, Pairs, compute, kernel

SUM = compute("uint s = 0; for (uint i = 0; i < cells.a; i++) s += cells.c[i & 63] ^ i; cells.b = s;")
STEP = "s += cells.c[i & 63] ^ i;"


class Loops(Pairs):
    def test_a_first_round_flag(self) -> None:
        self.prove(SUM, msl=kernel("uint s = 0, i = 0; bool first = true;\n"
                                   "while (true) { if (!first) { i++; } first = false;\n"
                                   f"if (i < cells.a) {{ {STEP} continue; }} else {{ break; }} }} cells.b = s;"))
        self.change("first = true", "first = false")
        self.change("first = false;", "first = i == 1000;", UNPROVED + ("bounded",))
        self.change("{ i++; }", "{ i += 1 + uint(i == 100000); }", UNPROVED + ("bounded",))

    def test_a_rotated_loop(self) -> None:
        self.prove(SUM, msl=kernel(f"uint s = 0, i = 0; if (i < cells.a) do {{ {STEP} i++; }} while (i < cells.a);\n"
                                   "cells.b = s;"))
        self.change("if (i < cells.a)", "")
        self.change("while (i < cells.a)", "while (i <= cells.a)")
        self.change("while (i < cells.a)", "while (i < cells.a && i != 100000)", UNPROVED + ("bounded",))

    def test_a_value_from_before_the_exit_test_changes_with_the_round(self) -> None:
        source = compute("uint s = 0, i = 0; for (;;) { uint t = i * 3; if (i >= cells.a) break; s += t; i++; }"
                         "cells.b = s;")
        self.prove(source, "--optimize", msl=kernel(
            "uint s = 0, i = 0, t = 0; if (i < cells.a) do { s += t; i++; t = i * 3; } while (i < cells.a);\n"
            "cells.b = s;"))
        self.change("t = i * 3;", "")

    def test_an_undefined_value_does_not_stand_for_a_zero(self) -> None:
        rare = "for (uint i = 0; i < cells.a; i++) { if (i == 100000) cells.b = last; last = cells.c[i & 63]; "
        self.prove(compute(f"uint last = 0; {rare} if (i == 99999) last = 0; }}"),
                   msl=kernel(f"uint last = 0; {rare} if (i == 99999) last = 0; }}"))
        self.change("last = 0; }", "{ uint unset; last = unset; } }", UNPROVED + ("bounded",))
        self.prove(compute(f"uint s; if (cells.a != 12345) s = cells.b; else s = 0; uint i = 0; {STEP} cells.b = s;"),
                   msl=kernel(f"uint s = 0; if (cells.a != 12345) s = cells.b; uint i = 0; {STEP} cells.b = s;"))
        self.change("uint s = 0;", "uint s;")

    def test_rotation_moves_nothing_that_other_invocations_take_part_in(self) -> None:
        self.prove(compute("uint i = 0; while (i < cells.c[gl_LocalInvocationIndex]) i++; cells.b = subgroupAdd(i);",
                           SUBGROUPS),
                   msl=kernel("uint i = 0; if (i < cells.c[id]) do { i++; } while (i < cells.c[id]);\n"
                              "cells.b = simd_sum(i);", ", uint id [[thread_index_in_threadgroup]]"))
        self.change("while (i < cells.c[id]);\ncells.b = simd_sum(i);",
                    "while (i < cells.c[id]);\nif (i) cells.b = simd_sum(i); else cells.b = simd_sum(i);", UNPROVED)
        self.change("do { i++; } while (i < cells.c[id]);\ncells.b = simd_sum(i);",
                    "do { i++; if (!(i < cells.c[id])) { cells.b = simd_sum(i); return; } } while (true);\n"
                    "cells.b = simd_sum(i);", UNPROVED)

    def test_a_large_array_that_loops_fill_and_read(self) -> None:
        self.prove(compute("float v[64]; for (uint i = 0; i < 64; i++) v[i] = float(cells.c[i]);"
                           "for (uint t = 0; t < cells.a; t++) for (uint j = 0; j < 64; j += 4) {"
                           "vec4 w = vec4(v[j], v[j + 1], v[j + 2], v[j + 3]) * cells.x;"
                           "v[j] = w.y; v[j + 1] = w.z; v[j + 2] = w.w; v[j + 3] = w.x; }"
                           "cells.y = v[cells.b & 63];"))
        self.change("= w.z", "= w.y", UNPROVED)


class Terms(Pairs):
    def test_retry_loops_need_no_solver(self) -> None:
        exchanges = "".join(f"x += atomicCompSwap(cells.c[{i % 64}], x, {i}u);" for i in range(300))
        shader = self.write("exchanges.comp", compute(f"uint x = cells.a; {exchanges} cells.b = x;"))
        result = self.json("check", shader, "--translator", "reference")
        self.assertEqual((result["verdict"], result["step"]), ("equivalent", "terms"))

    def test_an_infinite_half(self) -> None:
        self.prove(compute("cells.a = packFloat2x16(f16vec2(float16_t(uintBitsToFloat(0x7f800000u)), cells.x));",
                           "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"),
                   "--solver-time", "0.001", msl=kernel("cells.a = as_type<uint>(half2(half(INFINITY), cells.x));"))
        self.change("INFINITY", "-INFINITY", UNPROVED)

    def test_lanes_that_only_the_msl_computes(self) -> None:
        self.prove(compute("vec2 p = subgroupShuffleXor(vec2(cells.x, cells.y), 1);"
                           "cells.z = subgroupShuffleXor(p.x, 2);", SUBGROUPS), "--optimize")
        self.change("2u)", "3u)", UNPROVED)


class Extensions(Pairs):
    def test_ill_formed_msl_is_found_under_an_extension_that_is_not_modelled(self) -> None:
        self.prove('OpCapability Shader\nOpExtension "SPV_VALVE_mixed_float_dot_product"\n'
                   'OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main "main"\n'
                   "OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%type = OpTypeFunction %void\n"
                   "%main = OpFunction %void None %type\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n",
                   name="a.spvasm", msl="kernel void main0() { half a = half(1); }", verdict="unsupported")
        self.change("half(1)", "half(_53)", ("ill-formed",))


SIZED = compute("uint v[N / 4]; for (uint i = 0; i < N / 4; i++) v[i] = i * K; cells.a = v[cells.b];"
                "cells.x = ON ? F : 0.0;",
                "layout(constant_id = 3) const uint N = 2; layout(constant_id = 4) const int K = 1;\n"
                "layout(constant_id = 5) const bool ON = false; layout(constant_id = 6) const float F = 1.0;\n")


class SpecializationConstants(Pairs):
    def check(self, *values: str) -> tuple[str, str]:
        flags = [word for value in values for word in ("--spec-constant", value)]
        result = self.json("check", self.write("a.comp", SIZED), *flags, status=None)
        return result["verdict"], result["message"]

    def test_defaults_that_make_no_sense_are_named(self) -> None:
        verdict, message = self.check()
        self.assertEqual(verdict, "unsupported")
        self.assertIn("--spec-constant ID=VALUE for 3 (`N`, now 2)", message)
        self.assertIn("now 3", self.check("3=3")[1])

    @refutes("--spec-constant")
    def test_a_value_reaches_the_macro_and_the_function_constant(self) -> None:
        self.prove(SIZED, *"--spec-constant 3=0x10 --spec-constant 4=-2 --spec-constant 5=true".split(),
                   "--spec-constant=6=0.5")
        self.change("SPIRV_CROSS_CONSTANT_ID_3;", "8u;")
        self.change("K_tmp : 1", "K_tmp : 7", ("equivalent",))
        self.change("? K_tmp", "? -2", ("equivalent",))
        self.change("? K_tmp", "? 2")
        self.change("? F_tmp", "? 1.0")
        self.change("SPIRV_CROSS_CONSTANT_ID_3", "OTHER", ("unsupported",))

    def test_the_last_value_counts_and_an_absent_id_is_passed_over(self) -> None:
        self.assertEqual(self.check("3=1", "3=8", "99=1")[0], "equivalent")

    def test_bad_values(self) -> None:
        for value, name in (("3=-1", "uint"), ("3=1.5", "uint"), ("4=2147483648", "int"), ("5=2", "bool"),
                            ("6=true", "float"), ("6=1e60", "float")):
            self.assertEqual(self.check(value),
                             ("invalid", f"--spec-constant {value}: that constant is of type {name}"))
        for value in ("3", "=1", "N=1", "3=", "3=four"):
            result = self.mslfuzz("check", self.write("a.comp", SIZED), "--spec-constant", value, status=2)
            self.assertIn("--spec-constant takes ID=VALUE", result.stderr)
