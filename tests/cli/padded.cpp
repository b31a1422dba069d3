// Translates a module as MoltenVK does for a pipeline layout: with explicit bindings and padded argument buffers, which
// only SPIRV-Cross's C++ interface offers.
// Usage: padded MODULE MSL_VERSION [SET BINDING KIND COUNT]..., in the order of the layout. KIND is storage, dynamic,
// texture, sampler, combined or image.
#include <spirv_cross/spirv_msl.hpp>

#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>

using namespace spirv_cross;

static void bind(CompilerMSL &compiler, MSLResourceBinding binding, SPIRType::BaseType type) {
    binding.stage = compiler.get_execution_model();
    binding.basetype = type;
    compiler.add_msl_resource_binding(binding);
}

static void lay_out(CompilerMSL &compiler, char **words, char **end) {
    uint32_t id = 0, offsets = 0;
    MSLResourceBinding binding;
    for (char **row = words; row + 3 < end; row += 4) {
        binding.desc_set = std::stoul(row[0]);
        if (row == words || strcmp(row[0], row[-4]) != 0) {
            binding.binding = kBufferSizeBufferBinding;
            binding.msl_buffer = 0;
            binding.count = id = 1;
            bind(compiler, binding, SPIRType::Void);
        }
        std::string kind = row[2];
        binding.binding = std::stoul(row[1]);
        binding.count = std::stoul(row[3]);
        binding.msl_texture = id;
        id += kind == "combined" || kind == "image" ? binding.count : 0;
        binding.msl_buffer = binding.msl_sampler = id;
        id += binding.count;
        if (kind == "texture" || kind == "image")
            bind(compiler, binding, SPIRType::Image);
        if (kind == "sampler" || kind == "combined")
            bind(compiler, binding, kind == "sampler" ? SPIRType::Sampler : SPIRType::SampledImage);
        else if (kind != "texture")
            bind(compiler, binding, SPIRType::Void);
        if (kind == "dynamic") {
            compiler.add_dynamic_buffer(binding.desc_set, binding.binding, offsets);
            offsets += binding.count;
        }
    }
}

int main(int count, char **words) try {
    if (count < 3)
        throw std::invalid_argument("give a module and a version of MSL");
    std::ifstream file(words[1], std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    std::vector<uint32_t> module(bytes.size() / 4);
    memcpy(module.data(), bytes.data(), 4 * module.size());

    CompilerMSL compiler(module);
    CompilerMSL::Options options;
    options.msl_version = std::stoul(words[2]);
    options.argument_buffers = options.pad_argument_buffer_resources = true;
    options.texture_buffer_native = options.texture_1D_as_2D = options.pad_fragment_output_components = true;
    options.r32ui_linear_texture_alignment = 256;
    options.dynamic_offsets_buffer_index = 30;
    options.buffer_size_buffer_index = 29;
    options.swizzle_buffer_index = 28;
    compiler.set_msl_options(options);
    lay_out(compiler, words + 3, words + count);
    std::cout << compiler.compile();
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
