/* Loads libcurl at run time. Each libcurl function that seatrial calls needs a FORWARD line in curl.c. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>

/* Must succeed before any libcurl function is called. */
bool curl_load(Error **err);
