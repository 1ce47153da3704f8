/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Finds the host in the target of a stream's first HTTP request, if that is written as for a
 * proxy: "CONNECT host:port" or "GET http://host/". It reads byte by byte, as hello.h does.
 */
#pragma once

#include "packet.h"

enum proxy_result {
	PROXY_PENDING,
	PROXY_NONE, /* a path, or another protocol */
	PROXY_HOST,
	PROXY_MALFORMED,
};

struct proxy_host {
	struct chunk name;	/* as in host_names; empty for an address */
	struct address address; /* zero for a name */
	u32 port;

	/* Private. */
	u32 length;
	u32 number, digits; /* of the present part of an address */
	u32 parts, ipv4;
	u64 tail[2]; /* the groups after "::" */
	bool has_gap, has_letter, is_hex, is_odd, is_bracketed;
};

/* A zeroed one is at the start of a stream. */
struct proxy_request {
	u32 result;
	struct proxy_host host;

	/* Private. */
	u32 step, default_port;
	u64 recent; /* the last bytes of a word */
};

/* Returns request->result, which is final once it is not PROXY_PENDING. */
int proxy_feed(struct proxy_request *request, const struct packet *packet);
