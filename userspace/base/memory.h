/* Allocation that cannot fail, and resources that their scope releases. */
#pragma once

#include <dirent.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define _cleanup_(function) __attribute__((cleanup(function)))
#define _always_inline_ inline __attribute__((always_inline))
#define _printf_(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Defines FUNCTIONp, for _cleanup_, from a FUNCTION that releases a non-NULL `type`. */
#define DEFINE_CLEANUP(type, function) \
	static inline void function##p(type *pointer) \
	{ \
		if (*pointer) \
			(void)function(*pointer); \
	}

/* Moves a pointer out of the variable that would release it. */
#define take_ptr(variable) \
	({ \
		__typeof__(*(variable)) taken = *(variable); \
		*(variable) = NULL; \
		taken; \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(DIR *, closedir)

/* These end the process with a message when memory runs out. */
#define _allocates_ __attribute__((returns_nonnull, warn_unused_result))
/* For the result of a function that returns NULL only then. */
void *xchecked(void *allocation);
_allocates_ void *xcalloc(size_t count, size_t size);
_allocates_ void *xreallocarray(void *array, size_t count, size_t size);
_allocates_ char *xstrdup(const char *text);
_allocates_ char *xstrndup(const char *text, size_t size);
_allocates_ _printf_(1) char *xasprintf(const char *format, ...);

/* Makes room for element `count` of an array that only this has grown. */
_allocates_ void *array_grow(void *array, size_t count, size_t size);

/* Appends to an array that is a pointer and a count. */
#define array_push(array, count, ...) \
	do { \
		(array) = (__typeof__(array))array_grow((void *)(array), count, \
							sizeof(__typeof__(*(array)))); \
		(array)[count] = (__VA_ARGS__); \
		(count)++; \
	} while (0)
