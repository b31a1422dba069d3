// What the oracle does about a decoration, an execution mode or an attribute. Whatever is not compared blocks a proof,
// unless it is known to have no meaning.
#pragma once

typedef enum {
    TREATMENT_UNSUPPORTED, // as is all that no table lists
    TREATMENT_COMPARED,
    TREATMENT_INEXPRESSIBLE, // no MSL can promise it, so a proof is `bounded`
    TREATMENT_MEANINGLESS,
} Treatment;
