/* From an AWS call as a person words it to the request that an SDK would send. */
#pragma once

#include "policy/request_inquiry.h"

/*
 * The first word is an action, as in "ec2:RunInstances", and each other a field, as in
 * "MaxCount=100". `out` needs worded_request_free() after a failure too.
 */
int aws_call_word(char *const *words, size_t count, struct worded_request *out);
