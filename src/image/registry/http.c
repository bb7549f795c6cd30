/* Redirects are followed here, not by libcurl, whose older releases pass Authorization to another port. */
#include "image/registry/http.h"

#include "base/os/clock.h"
#include "base/os/curl.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "base/text.h"
#include "image/mapped.h"
#include "image/registry/trust.h"
#include "image/registry/url.h"

#include <math.h>
#include <poll.h>

#define LARGEST_BODY (16 * MIB)
#define FIRST_PAUSE_S 0.25
enum { MOST_REDIRECTS = 10, MOST_RETRIES = 3, MOST_FIELD_BYTES = 256 << 10 };

struct Http {
    CURL *curl; /* keeps connections open between requests */
    bool plain_http, loopback;
    double stall_s;
};

typedef struct {
    HttpResponse *response;
    GBytes *body;
    bool mapped_body;
    size_t sent, field_bytes;
    char cause[CURL_ERROR_SIZE];
} HttpTransfer;

Http *http_new(bool plain_http, bool loopback, double stall_s)
{
    Http *http = g_new(Http, 1);
    *http = (Http){ NULL, plain_http, loopback, stall_s };
    return http;
}

void http_free(Http *http)
{
    if (http->curl)
        curl_easy_cleanup(http->curl);
    g_free(http);
}

void response_clear(HttpResponse *response)
{
    g_free(response->url);
    if (response->body) {
        g_hash_table_unref(response->fields);
        g_string_free(response->body, TRUE);
    }
    *response = (HttpResponse){ 0 };
}

const char *response_field(const HttpResponse *response, const char *name)
{
    const char *value = g_hash_table_lookup(response->fields, name);
    return value ? value : "";
}

static size_t on_field(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    HttpTransfer *transfer = data;
    GHashTable *fields = transfer->response->fields;
    g_autofree char *line = g_strndup(bytes, size);
    char *colon = strchr(line, ':');
    /* A status line starts a new response. Any earlier fields came from a proxy, or with a 100 Continue. */
    if (g_str_has_prefix(line, "HTTP/")) {
        g_hash_table_remove_all(fields);
    } else if (colon) {
        char *name = g_ascii_strdown(line, colon - line), *value = g_strstrip(colon + 1);
        const char *earlier = g_hash_table_lookup(fields, name);
        g_hash_table_insert(fields, name, earlier ? g_strjoin(", ", earlier, value, NULL) : g_strdup(value));
    }
    return (transfer->field_bytes += size) > MOST_FIELD_BYTES ? 0 : size;
}

static size_t on_body(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    HttpTransfer *transfer = data;
    return g_string_append_len(transfer->response->body, bytes, (gssize)size)->len > LARGEST_BODY ? 0 : size;
}

static size_t on_upload(char *bytes, size_t size, size_t count, void *data)
{
    HttpTransfer *transfer = data;
    size_t total;
    const char *body = g_bytes_get_data(transfer->body, &total);
    size_t length = MIN(size * count, total - transfer->sent);
    if (length > 0)
        memcpy(bytes, body + transfer->sent, length);
    /* Release from the start each time, since reading a page also brings back its neighbours. */
    if (transfer->mapped_body && transfer->sent / MIB != (transfer->sent + length) / MIB)
        mapped_release(body, transfer->sent);
    transfer->sent += length;
    return length;
}

/* libcurl starts again when a connection that it kept turns out to be closed. */
static int on_rewind(void *data, curl_off_t offset, G_GNUC_UNUSED int whence)
{
    ((HttpTransfer *)data)->sent = (size_t)offset;
    return CURL_SEEKFUNC_OK;
}

static int on_progress(G_GNUC_UNUSED void *data, G_GNUC_UNUSED curl_off_t to_get,
                       G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    return interrupt_signal() != 0;
}

static struct curl_slist *add_field(struct curl_slist *fields, const char *name, const char *value)
{
    g_autofree char *line = value ? g_strconcat(name, ": ", value, NULL) : NULL;
    return line ? curl_slist_append(fields, g_strdelimit(line, "\r\n", ' ')) : fields;
}

static void configure(Http *http, const HttpRequest *request, const char *origin, HttpTransfer *transfer)
{
    CURL *curl = http->curl;
    double left_s = fmin(fmax(request->deadline - clock_now(), 0.001), 1e6);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_is(request->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "seatrial/" SEATRIAL_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ceil(left_s * 1000));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)ceil(http->stall_s));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)ceil(http->stall_s));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->cause);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_field);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)g_bytes_get_size(request->body));
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_upload);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_rewind);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, transfer);
    }
    if (url_is_loopback(origin))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    trust_configure(curl, origin);
}

static bool explain(CURLcode code, const char *origin, const HttpTransfer *transfer, Error **err)
{
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_set(err, "interrupted while talking to %s", origin);
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, "%s answered with more than %s, or %s of headers", origin,
                         bytes_rounded(LARGEST_BODY).text, bytes_rounded(MOST_FIELD_BYTES).text);
    if (code == CURLE_OPERATION_TIMEDOUT) {
        error_set(err, "%s did not answer in time", origin);
        return error_hint(err, "check the network, and https_proxy if this site needs a proxy");
    }
    g_autofree char *cause = text_excerpt(*transfer->cause ? transfer->cause : curl_easy_strerror(code), 200);
    error_set(err, "cannot reach %s: %s", origin, cause);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT)
        return error_hint(err,
                          "if a private authority signed its certificate, save that authority's as "
                          "~/.config/containers/certs.d/%s/ca.crt",
                          strstr(origin, "://") + 3);
    if (code == CURLE_SSL_CACERT_BADFILE)
        return error_hint(err,
                          "install ca-certificates, or name a readable file of authorities, in PEM, with "
                          "SSL_CERT_FILE");
    if (code == CURLE_SSL_CONNECT_ERROR)
        return error_hint(
            err,
            "a registry without TLS needs `seatrial image --plain-http`, or engine.plain_http in a suite");
    return error_hint(err, "check the registry's name and port, and https_proxy if this site needs a proxy");
}

static bool send_once(Http *http, const HttpRequest *request, HttpResponse *response, Error **err)
{
    response_clear(response);
    *response = (HttpResponse){ .url = g_strdup(request->url),
                                .fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                .body = g_string_new(NULL) };
    g_autofree char *origin = url_origin(request->url);
    if (!origin)
        return error_set(err, "the registry points to an address that is not HTTP or HTTPS");
    if (g_str_has_prefix(origin, "http:") && !http->plain_http &&
        !(http->loopback && url_is_loopback(origin))) {
        error_set(err, "the registry points to %s, which is not encrypted", origin);
        return error_hint(err, "if you trust the network, ask for plain HTTP: `seatrial image --plain-http`, "
                               "or engine.plain_http in a suite");
    }
    HttpTransfer transfer = { response, request->body, request->mapped_body };
    configure(http, request, origin, &transfer);
    struct curl_slist *fields = add_field(NULL, "Accept", request->accept);
    fields = add_field(fields, "Content-Type", request->content_type);
    fields = add_field(fields, "Authorization", request->authorization);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, fields);
    CURLcode code = interrupt_signal() ? CURLE_ABORTED_BY_CALLBACK : curl_easy_perform(http->curl);
    if (code == CURLE_OK)
        curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_reset(http->curl); /* the handle points to this function's variables */
    curl_slist_free_all(fields);
    response->hung_up =
        code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_UNSUPPORTED_PROTOCOL;
    return code == CURLE_OK || explain(code, origin, &transfer, err);
}

/* Retry-After holds seconds or a date. */
static double asked_pause(const HttpResponse *response)
{
    const char *field = response_field(response, "retry-after");
    double seconds;
    if (number_parse(field, &seconds, NULL))
        return seconds;
    time_t date = curl_getdate(field, NULL);
    return date < 0 ? 0 : (double)date - clock_date();
}

static bool send_with_retries(Http *http, const HttpRequest *request, HttpResponse *response, Error **err)
{
    for (int retries = 0; send_once(http, request, response, err); retries++) {
        bool limited = response->status == 429, passing = response->status >= 502 && response->status <= 504;
        if (!limited && (!passing || retries >= MOST_RETRIES))
            return true;
        double pause_s = fmax(asked_pause(response), ldexp(FIRST_PAUSE_S, retries));
        if (clock_now() + pause_s < request->deadline) {
            poll(&(struct pollfd){ interrupt_fd(), POLLIN, 0 }, 1, (int)ceil(fmin(pause_s, 1e6) * 1000));
            continue;
        }
        if (passing)
            return true;
        g_autofree char *origin = url_origin(request->url);
        error_set(err, "%s is limiting our requests (HTTP 429), and the next try in %s would be too late",
                  origin, duration_rounded(pause_s).text);
        return error_hint(err, "try later, or log in: registries allow more to those they know");
    }
    return false;
}

static bool is_redirect(const HttpResponse *response, const char *method)
{
    /* Only 307 and 308 keep the method. The other redirects would turn an upload into a GET. */
    bool reading = text_is(method, "GET") || text_is(method, "HEAD");
    long status = response->status;
    return *response_field(response, "location") &&
           (status == 307 || status == 308 || (reading && status >= 301 && status <= 303));
}

bool http_send(Http *http, const HttpRequest *request, HttpResponse *response, Error **err)
{
    if (!curl_load(err))
        return false;
    http->curl = http->curl ? http->curl : curl_easy_init();
    g_autofree char *home = url_origin(request->url), *url = g_strdup(request->url);
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        g_autofree char *origin = url_origin(url);
        HttpRequest hop = *request;
        hop.url = url;
        if (!text_is(origin, home))
            hop.authorization = NULL;
        if (!send_with_retries(http, &hop, response, err))
            return false;
        if (request->secret_body || !is_redirect(response, request->method))
            return true;
        g_free(url);
        url = url_resolve(response->url, response_field(response, "location"));
    }
    return error_set(err, "%s redirected more than %d times", home, MOST_REDIRECTS);
}
