// The attributes of an entry point's signature: where they may stand, their limits, and what they declare.
#pragma once

#include "frontend/msl/sema/interface.h"

// Where a stage's input or output is: at a Location or in a BuiltIn, from that lane on.
typedef struct {
    bool is_built_in;
    uint32_t index, lane;
} Port;

// By [[user]], or by the numbered attribute of that name; false if they give no place.
bool msl_location_port(Msl *msl, const Attributes *attributes, const char *numbered, Port *port);
// Which of its forms a built-in input with those attributes is.
SpvBuiltIn msl_input_built_in(const MetalBuiltIn *input, const Attributes *attributes);
// For an entry point that sema_check_entry() has checked.
void sema_check_stage(Sema *sema, const Interface *interface);
