/* Defines a library's function as a call that loads the library first. */
#pragma once

#include "base/on_demand.h"

#define PARAMETERS_0() void
#define PARAMETERS_1(A) typeof(A) a
#define PARAMETERS_2(B, ...) typeof(B) b, PARAMETERS_1(__VA_ARGS__)
#define PARAMETERS_3(C, ...) typeof(C) c, PARAMETERS_2(__VA_ARGS__)
#define PARAMETERS_4(D, ...) typeof(D) d, PARAMETERS_3(__VA_ARGS__)
#define PARAMETERS_5(E, ...) typeof(E) e, PARAMETERS_4(__VA_ARGS__)
#define PARAMETERS_6(F, ...) typeof(F) f, PARAMETERS_5(__VA_ARGS__)
#define PARAMETERS_7(G, ...) typeof(G) g, PARAMETERS_6(__VA_ARGS__)
#define PARAMETERS_8(H, ...) typeof(H) h, PARAMETERS_7(__VA_ARGS__)

#define ARGUMENTS_0
#define ARGUMENTS_1 a
#define ARGUMENTS_2 b, ARGUMENTS_1
#define ARGUMENTS_3 c, ARGUMENTS_2
#define ARGUMENTS_4 d, ARGUMENTS_3
#define ARGUMENTS_5 e, ARGUMENTS_4
#define ARGUMENTS_6 f, ARGUMENTS_5
#define ARGUMENTS_7 g, ARGUMENTS_6
#define ARGUMENTS_8 h, ARGUMENTS_7

/* The last arguments are the types of its `count` parameters. The library's header checks them. */
#define FORWARD(library, result, name, count, ...) \
	result name(PARAMETERS_##count(__VA_ARGS__)) \
	{ \
		return ON_DEMAND(library, name)(ARGUMENTS_##count); \
	}
