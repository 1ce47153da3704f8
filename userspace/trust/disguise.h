/* Takes real values out of the variables that an agent inherits. The caller frees each result. */
#pragma once

/* All of `text`, with the placeholder for each `secret`, which is not empty. */
char *disguise_everywhere(const char *text, const char *secret, const char *placeholder);
/*
 * The value of NAME=VALUE. A password such as "postgres" is also a user, a scheme and a folder, so
 * a short or plain one is replaced only where a password stands.
 */
char *disguise_password(const char *variable, const char *password, const char *placeholder);
