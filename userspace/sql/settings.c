/* The settings under which a server would split a text into other tokens than the parser does. */
#include <ctype.h>
#include <strings.h>

#include "sql/statement.h"

/* Their characters can hold the byte of a backslash. As in PostgreSQL's common/encnames.c. */
static const char *const unsafe_encodings[] = {
	"big5",		"gb18030",    "gbk",	    "johab",	  "mskanji",	"shiftjis",
	"shiftjis2004", "sjis",	      "uhc",	    "win932",	  "win936",	"win949",
	"win950",	"windows932", "windows936", "windows949", "windows950",
};

/* The server ignores case, and all but letters and digits. */
static bool names_encoding(const char *given, const char *encoding)
{
	for (; *given; given++)
		if (isalnum((u8)*given) && tolower((u8)*given) != *encoding++)
			return false;
	return !*encoding;
}

static bool is_unsafe_encoding(const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(unsafe_encodings); i++)
		if (names_encoding(value, unsafe_encodings[i]))
			return true;
	return false;
}

static bool abbreviates(const char *value, const char *word, size_t least)
{
	return strlen(value) >= least && strncasecmp(value, word, strlen(value)) == 0;
}

/* As parse_bool() has it. */
static bool is_off(const char *value)
{
	return abbreviates(value, "off", 2) || abbreviates(value, "false", 1) ||
	       abbreviates(value, "no", 1) || abbreviates(value, "0", 1);
}

const char *sql_setting_misreading(const char *name, const char *value)
{
	if (strcasecmp(name, "standard_conforming_strings") == 0 && is_off(value))
		return "with standard_conforming_strings off, the server would read strings "
		       "differently from reins; leave it on, and write E'...' for escapes";
	if (strcasecmp(name, "client_encoding") == 0 && is_unsafe_encoding(value))
		return "in this client_encoding, the server would read statements differently "
		       "from reins; use UTF8";
	return NULL;
}
