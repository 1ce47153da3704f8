/* Gathers events into a block. Once it has grown to a block's size, it allocates nothing. */
#pragma once

#include "base/buffer.h"
#include "journal/frame.h"

struct encoder;

struct encoder *encoder_new(void);
void encoder_free(struct encoder *encoder);

void encoder_add(struct encoder *encoder, const struct event *event);
struct event_form encoder_last_form(const struct encoder *encoder);
void encoder_add_alike(struct encoder *encoder, const struct event_form *form, uint64_t time,
		       struct text path);
uint32_t encoder_count(const struct encoder *encoder);
bool encoder_is_full(const struct encoder *encoder);
/*
 * Makes a frame of the events so far, which lasts until the next call. Its place in the chain and
 * its seal are left to the caller.
 */
int encoder_pack(struct encoder *encoder, struct frame **out);
void encoder_clear(struct encoder *encoder);
