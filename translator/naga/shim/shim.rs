//! naga behind a C interface, taking the steps that wgpu takes on Metal. ../shim.h declares the same types, and says
//! what their members mean.
use naga::back::{msl, pipeline_constants};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};
use std::cell::RefCell;
use std::error::Error;
use std::ffi::{c_char, c_void, CStr};
use std::{panic, slice};

const NO_INDEX: u32 = u32::MAX;

#[repr(C)]
pub struct Binding {
    set: u32,
    binding: u32,
    length: u32,
    buffer: u32,
    texture: u32,
    sampler: u32,
}

#[repr(C)]
pub struct Request {
    words: *const u32,
    word_count: usize,
    entry: *const c_char,
    bindings: *const Binding,
    binding_count: usize,
    push_constant_buffer: u32,
    sizes_buffer: u32,
    version: u32,
    index_policy: u32,
    buffer_policy: u32,
    image_policy: u32,
    flips_y: bool,
    has_point_size: bool,
    zeroes_workgroup_memory: bool,
    bounds_loops: bool,
    checks_division: bool,
    context: *mut c_void,
    take_text: extern "C" fn(*mut c_void, *const u8, usize),
    take_sized_buffer: extern "C" fn(*mut c_void, u32, u32),
}

#[repr(C)]
pub enum Status {
    Done,
    Declined,
    Panicked,
}

fn with_causes(error: impl Error) -> String {
    let mut text = error.to_string();
    let mut cause = error.source();
    while let Some(inner) = cause {
        text = format!("{text}: {inner}");
        cause = inner.source();
    }
    text
}

fn policy(number: u32) -> BoundsCheckPolicy {
    use BoundsCheckPolicy::*;
    [Unchecked, Restrict, ReadZeroSkipWrite][number as usize]
}

fn slot(index: u32) -> Option<msl::Slot> {
    (index != NO_INDEX).then_some(index as msl::Slot)
}

fn place(binding: &Binding) -> naga::ResourceBinding {
    naga::ResourceBinding { group: binding.set, binding: binding.binding }
}

fn writer_options(request: &Request, entry: &str, bindings: &[Binding]) -> msl::Options {
    let target = |it: &Binding| msl::BindTarget {
        buffer: slot(it.buffer),
        texture: slot(it.texture),
        sampler: slot(it.sampler).map(msl::BindSamplerTarget::Resource),
        mutable: true,
        ..Default::default()
    };
    let resources = msl::EntryPointResources {
        resources: bindings.iter().map(|it| (place(it), target(it))).collect(),
        immediates_buffer: slot(request.push_constant_buffer),
        sizes_buffer: slot(request.sizes_buffer),
    };
    msl::Options {
        lang_version: ((request.version / 10000) as u8, (request.version / 100 % 100) as u8),
        per_entry_point_map: [(entry.to_owned(), resources)].into(),
        fake_missing_bindings: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy(request.index_policy),
            buffer: policy(request.buffer_policy),
            image_load: policy(request.image_policy),
            ..Default::default()
        },
        zero_initialize_workgroup_memory: request.zeroes_workgroup_memory,
        force_loop_bounding: request.bounds_loops,
        emit_int_div_checks: request.checks_division,
        ..Default::default()
    }
}

fn translate(request: &Request, words: &[u32], entry: &str, bindings: &[Binding]) -> Result<String, String> {
    let reading = naga::front::spv::Options { adjust_coordinate_space: request.flips_y, ..Default::default() };
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &reading).parse().map_err(with_causes)?;
    let mut validator = Validator::new(ValidationFlags::all(), msl::supported_capabilities());
    let info = validator.validate(&module).map_err(|error| with_causes(error.into_inner()))?;
    let stage = module.entry_points.iter().find(|it| it.name == entry).ok_or("the entry point was dropped")?.stage;
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, Some((stage, entry)), &Default::default())
            .map_err(with_causes)?;

    let pipeline = msl::PipelineOptions {
        entry_point: Some((stage, entry.to_owned())),
        allow_and_force_point_size: request.has_point_size,
        binding_array_length_map: bindings.iter().filter(|it| it.length > 0).map(|it| (place(it), it.length)).collect(),
        ..Default::default()
    };
    let (text, written) =
        msl::write_string(&module, &info, &writer_options(request, entry, bindings), &pipeline).map_err(with_causes)?;
    for name in written.entry_point_names {
        name.map_err(with_causes)?;
    }
    for (_, variable) in module.global_variables.iter() {
        if module.types[variable.ty].inner.needs_host_buffer_byte_size(&module.types) {
            let place = variable.binding.ok_or("a runtime array has no binding")?;
            (request.take_sized_buffer)(request.context, place.group, place.binding);
        }
    }
    Ok(text)
}

thread_local!(static PANIC: RefCell<String> = RefCell::default());

/// # Safety
/// The request's pointers must be valid for the counts beside them, and not null.
#[no_mangle]
pub unsafe extern "C" fn mslfuzz_naga_translate_1(request: &Request) -> Status {
    let words = slice::from_raw_parts(request.words, request.word_count);
    let bindings = slice::from_raw_parts(request.bindings, request.binding_count);
    let entry = CStr::from_ptr(request.entry).to_string_lossy();
    panic::set_hook(Box::new(|report| PANIC.set(report.to_string())));
    let (status, text) = match panic::catch_unwind(|| translate(request, words, &entry, bindings)) {
        Ok(Ok(msl)) => (Status::Done, msl),
        Ok(Err(message)) => (Status::Declined, message),
        Err(_) => (Status::Panicked, PANIC.take()),
    };
    (request.take_text)(request.context, text.as_ptr(), text.len());
    status
}
