/*
 * libcurl, loaded on demand. It brings some thirty libraries, which each of the daemon's child
 * processes would have to map and unmap.
 */
#pragma once

#include <curl/curl.h>

#include "base/on_demand.h"

#undef curl_easy_getinfo
#undef curl_easy_setopt

#define curl_easy_cleanup ON_DEMAND(curl, curl_easy_cleanup)
#define curl_easy_getinfo ON_DEMAND(curl, curl_easy_getinfo)
#define curl_easy_init ON_DEMAND(curl, curl_easy_init)
#define curl_easy_perform ON_DEMAND(curl, curl_easy_perform)
#define curl_easy_setopt ON_DEMAND(curl, curl_easy_setopt)
#define curl_easy_strerror ON_DEMAND(curl, curl_easy_strerror)
#define curl_free ON_DEMAND(curl, curl_free)
#define curl_slist_append ON_DEMAND(curl, curl_slist_append)
#define curl_slist_free_all ON_DEMAND(curl, curl_slist_free_all)
#define curl_url ON_DEMAND(curl, curl_url)
#define curl_url_cleanup ON_DEMAND(curl, curl_url_cleanup)
#define curl_url_get ON_DEMAND(curl, curl_url_get)
#define curl_url_set ON_DEMAND(curl, curl_url_set)
#define curl_url_strerror ON_DEMAND(curl, curl_url_strerror)
