/* The probe's actions. Each returns 0, or -1 with errno set; `args` ends in NULL. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

struct action {
	const char *name;
	int min_args;
	int (*run)(char **args);
};

/* Each ends in an entry with no name. */
extern const struct action file_actions[];
extern const struct action mount_actions[];
extern const struct action process_actions[];
extern const struct action network_actions[];
extern const struct action socket_actions[];
extern const struct action stream_actions[];
extern const struct action dns_actions[];
extern const struct action greeting_actions[];
extern const struct action origin_actions[];
extern const struct action other_actions[];
extern const struct action machine_actions[];
extern const struct action borrowing_actions[];
extern const struct action witness_actions[];
extern const struct action load_actions[];
extern const struct action thread_actions[];
extern const struct action screen_actions[];
extern const struct action turmoil_actions[];

/* After "uring", these take the place of the plain actions of the same names. */
extern const struct action ring_actions[];
int ring_start(char **args);

int perform(char **words);
/* Performs each line of input. */
int take_orders(void);
/* Answers for a child, by its status. */
int describe_ending(int status);
/* Replaces the "ok" that answers a success. */
__attribute__((format(printf, 1, 2))) int answer(const char *format, ...);

long number(const char *text);
/* Closes `fd` and passes on whether `result` was a success, with its errno. */
int finish_with(int fd, long result);

struct endpoint {
	struct sockaddr_storage address;
	socklen_t size;
};

/* From an address and a port. */
struct endpoint endpoint_of(char **args);
/* From a path or an @name. */
struct endpoint unix_endpoint(const char *name);
/* Waiting to receive on it ends in EAGAIN, long after any test would have had its data. */
int socket_for(const struct endpoint *endpoint, int type, int protocol);
/* The latest that was made or accepted. */
extern int connection;

struct message {
	unsigned char bytes[1024];
	size_t size;
};

void add_bytes(struct message *message, const void *bytes, size_t size);
/* Of 16 bits each. */
void add_words(struct message *message, const unsigned *words, size_t count);
#define ADD_WORDS(message, ...) \
	add_words(message, (unsigned[]){ __VA_ARGS__ }, \
		  sizeof((unsigned[]){ __VA_ARGS__ }) / sizeof(unsigned))
/* What is added between these two has its size in front of it, in 16 bits. */
size_t begin_sized(struct message *message);
void end_sized(struct message *message, size_t start);
