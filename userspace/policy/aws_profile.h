/* The profile that a credential names. Files are read with this process's rights. */
#pragma once

#include "base/string_list.h"
#include "policy/credential.h"

/* Where a profile's command runs. */
#define PROFILE_FOLDER "/"

typedef Reins__Internal__Profile Profile;

/* Fills `folder`, `keys_file` and `config_file`, from the environment and the owner's home. */
void aws_profile_locate(Credential *credential, const char *home);
/*
 * Chooses the source of the key as botocore does. `user` is who will run the command, if there is
 * one: it is refused if others could have written it. No cause holds a secret.
 */
int aws_profile_read(const Credential *credential, uid_t user, Profile **out);
/*
 * Adds the programs, and the files among their arguments, that getting the key may run. Fills
 * `token_files`.
 */
void aws_profile_name_files(Credential *credential, struct strings *named);
