/* What the parser is given of a text. */
#pragma once

#include "sql/tokens.h"

/* Of a long text, leaves out the rows of a VALUES after the first, if they can name no table. */
void thin_rows(const struct tokens *tokens, struct tokens *out);
/* The tokens at their places, with spaces between them. The caller frees it. */
char *thin_text(const struct tokens *tokens);
