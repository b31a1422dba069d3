#!/bin/bash
# Builds the libFuzzer target for ClusterFuzzLite or OSS-Fuzz into $OUT, with all that it needs beside it.
# The translator is $MSLFUZZ_LIBRARY, a libspirv-cross-c-shared.so of your own built with $CXX $CXXFLAGS, or else the
# distribution's source package, which the Dockerfile has unpacked into $SRC/spirv-cross.
set -euo pipefail

root=$SRC/mslfuzz
target=mslfuzz-libfuzzer
library=libspirv-cross-c-shared.so

if [[ -z ${MSLFUZZ_LIBRARY:-} ]]; then
    cmake -S "$SRC/spirv-cross" -B "$WORK/translator" -G Ninja -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
        -DSPIRV_CROSS_SHARED=ON -DSPIRV_CROSS_{STATIC,CLI,ENABLE_TESTS,ENABLE_HLSL,ENABLE_CPP,ENABLE_REFLECT}=OFF
    cmake --build "$WORK/translator"
fi
cp -L "${MSLFUZZ_LIBRARY:-$WORK/translator/$library}" "$OUT/$library"

# mslfuzz's own code gets the sanitizer but no coverage: the search is to be guided by the translator.
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic loader
cmake -S "$root" -B "$WORK/mslfuzz" -G Ninja -DCMAKE_C_FLAGS="$CFLAGS -fno-sanitize=fuzzer-no-link -w" \
    -DMSLFUZZ_LIBFUZZER:STRING="$LIB_FUZZING_ENGINE" -DCMAKE_SKIP_RPATH=ON \
    -DCMAKE_EXE_LINKER_FLAGS='-rdynamic -Wl,--disable-new-dtags,-rpath,\$ORIGIN/lib'
cmake --build "$WORK/mslfuzz" --target $target
cp "$WORK/mslfuzz/$target" "$OUT"

# The runner has a C library and nothing else.
mkdir -p "$OUT/lib"
ldd "$WORK/mslfuzz/$target" "$OUT/$library" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv)\.so/ { print $3 }' |
    sort -u | xargs -r cp -L -t "$OUT/lib"

mkdir -p "$WORK/seeds"
for seed in "$root"/corpus/seeds/*.spvasm; do
    version=$(sed -n 's/^; Version: *//p' "$seed")
    spirv-as --target-env "spv${version:-1.3}" "$seed" -o "$WORK/seeds/$(basename "$seed" .spvasm).spv"
done
rm -f "$OUT/${target}_seed_corpus.zip"
zip -qj "$OUT/${target}_seed_corpus.zip" "$WORK"/seeds/*.spv

printf '%s\n' '[libfuzzer]' 'max_len = 65536' 'detect_leaks = 0' 'entropic = 0' >"$OUT/$target.options"
if [[ -f $root/.clusterfuzzlite/mslfuzz.ignore ]]; then
    cp "$root/.clusterfuzzlite/mslfuzz.ignore" "$OUT"
fi
