/* libcurl. A function that is used for the first time needs a line in curl.c. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>

/* Comes before any other call of libcurl's. */
bool curl_load(Error **err);
