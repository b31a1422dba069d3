// mslfuzz cflags: prints the flags of translator/instrumentation.txt, which the build passes in as macros.
#include "cli/cli.h"

int command_cflags(Cli *cli) {
    const char *engine = "libfuzzer";
    bool sanitize = false;
    const Flag flags[] = {
        {"--engine", "ENGINE", "libfuzzer (the default; compile with clang++) or afl (compile with afl-clang-fast++)",
         .string = &engine, .choices = "libfuzzer|afl"},
        {"--sanitize", NULL, "add AddressSanitizer and UBSan", .on = &sanitize},
        {0},
    };
    cli_parse(
        cli,
        &(Usage){.synopsis = "[--engine libfuzzer|afl] [--sanitize]",
                 .description =
                     "Prints the compiler flags with which a build of SPIRV-Cross guides the fuzzer by its coverage.\n",
                 .examples = "  cmake -S SPIRV-Cross -B mine -DSPIRV_CROSS_SHARED=ON -DCMAKE_CXX_COMPILER=clang++ \\\n"
                             "      -DCMAKE_CXX_FLAGS=\"$(mslfuzz cflags)\"\n"
                             "  cmake --build mine --target spirv-cross-c-shared\n"
                             "  mslfuzz fuzz --translator lib:mine/libspirv-cross-c-shared.so --out campaign\n",
                 .flags = flags});
    printf("%s%s%s\n", FLAGS_COMMON, strcmp(engine, "libfuzzer") == 0 ? " " FLAGS_LIBFUZZER : "",
           sanitize ? " " FLAGS_SANITIZE : "");
    return 0;
}
