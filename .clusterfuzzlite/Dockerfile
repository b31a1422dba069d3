# The older default image has no SPIRV-Cross package, and a CMake and SPIRV-Tools that are too old.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends dpkg-dev libcmocka-dev libdw-dev libelf-dev \
    libjansson-dev libspirv-cross-c-shared-dev libutf8proc-dev libvulkan-dev libxxhash-dev libz3-dev ninja-build pkg-config python3 \
    spirv-headers spirv-tools zip
# The build itself may have no network. Without this step, build.sh needs MSLFUZZ_LIBRARY.
RUN sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/ubuntu.sources && apt-get update && \
    cd /tmp && apt-get source --download-only spirv-cross && dpkg-source --no-copy -x spirv-cross_*.dsc $SRC/spirv-cross
COPY . $SRC/mslfuzz
WORKDIR $SRC/mslfuzz
COPY .clusterfuzzlite/build.sh $SRC/
