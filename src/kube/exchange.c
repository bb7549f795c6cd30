/* One HTTP request: what is sent, what the answer means, and whether to try again. */
#include "kube/internal.h"

#include "base/data/json-prune.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "kube/roles.h"

#include <math.h>

#define FIRST_BACKOFF_S 0.1
#define MOST_BACKOFF_S 2.0
#define OVERSLEPT_S 2.0 /* a try ends at its deadline, so if it ends this much later, we were suspended */
/* A server that has just started denies everything until it has loaded its roles. */
#define WARM_UP_S 5.0

size_t exchange_receive(Exchange *exchange, const char *bytes, size_t size)
{
    g_string_append_len(exchange->body, bytes, (gssize)size);
    return exchange->body->len > KUBE_MOST_REPLY_MIB * MIB ? 0 : size;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
    return exchange_receive(data, bytes, size * count);
}

static size_t on_header(char *bytes, size_t size, size_t count, void *data)
{
    static const char name[] = "retry-after:";
    Exchange *exchange = data;
    g_autofree char *line = g_strndup(bytes, size * count);
    if (g_ascii_strncasecmp(line, name, strlen(name)) == 0)
        exchange->retry_after = g_ascii_strtod(line + strlen(name), NULL);
    return size * count;
}

void exchange_init(Exchange *exchange, Kube *kube, const KubeRequest *request)
{
    const char *method = request->method ?: "GET";
    *exchange = (Exchange){
        .kube = kube,
        .url = g_strconcat("http://localhost", request->path, NULL),
        .method = g_strdup(method),
        .sent = request->body ? json_format(request->body, STYLE_COMPACT) : NULL,
        .unread = request->unread,
        .what = g_strdup_printf("%s %.*s", method, (int)strcspn(request->path, "?"), request->path),
        .body = g_string_new(NULL),
        .seconds = request->seconds > 0 ? request->seconds : KUBE_REQUEST_S,
        .backoff = FIRST_BACKOFF_S,
        .once = request->once,
    };
    g_autofree char *type = g_strconcat("Content-Type: ", request->content_type ?: "application/json", NULL);
    exchange->headers = curl_slist_append(curl_slist_append(NULL, type), "Expect:");
    if (request->header)
        exchange->headers = curl_slist_append(exchange->headers, request->header);
}

void exchange_attach(Exchange *exchange, CURL *curl)
{
    exchange->curl = curl;
    exchange->began = clock_now();
    exchange->deadline = exchange->began + exchange->seconds;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, exchange->url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, exchange->kube->socket);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* http_proxy is for kubectl to honour */
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "seatrial/" SEATRIAL_VERSION);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, exchange->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    if (exchange->sent)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, exchange->sent);
}

void exchange_clear(Exchange *exchange)
{
    curl_slist_free_all(exchange->headers);
    g_string_free(exchange->body, TRUE);
    g_free(exchange->what);
    g_free(exchange->url);
    g_free(exchange->method);
    g_free(exchange->sent);
}

void exchange_begin_try(Exchange *exchange)
{
    double left = exchange->deadline - clock_now();
    g_string_truncate(exchange->body, 0);
    exchange->retry_after = 0;
    exchange->contended = false;
    curl_easy_setopt(exchange->curl, CURLOPT_TIMEOUT_MS, left > 1e6 ? 0 : (long)fmax(1, 1000 * left));
}

static long http_status(const Exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

bool exchange_accepted(const Exchange *exchange)
{
    return http_status(exchange) / 100 == 2;
}

bool kube_is_away(const Kube *kube)
{
    return kube->silent || (kube->outage_at > 0 && clock_now() < kube->outage_at + WARM_UP_S);
}

static KubeStatus unreachable(const Exchange *exchange, const char *cause, Error **err)
{
    const Kube *kube = exchange->kube;
    error_set(err, "cannot reach the cluster '%s'%s%s: %s", kube->context, kube->server ? " at " : "",
              kube->server ?: "", cause);
    error_hint(err, "see whether '%s get --raw /version' works", kube->program);
    return KUBE_UNREACHABLE;
}

static KubeStatus transport_failed(const Exchange *exchange, CURLcode code, Error **err)
{
    if (code == CURLE_ABORTED_BY_CALLBACK) {
        error_set(err, "%s was interrupted", exchange->what);
        return KUBE_INTERRUPTED;
    }
    if (code == CURLE_WRITE_ERROR) {
        error_set(err, "the reply to %s is larger than %d MiB", exchange->what, KUBE_MOST_REPLY_MIB);
        return KUBE_REFUSED;
    }
    /* libcurl does not say why it got no socket. */
    auto_fd int probe = code == CURLE_COULDNT_CONNECT ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (code == CURLE_COULDNT_CONNECT && probe < 0) {
        error_errno(err, "cannot open a connection for %s", exchange->what);
        return KUBE_UNREACHABLE;
    }
    g_autofree char *cause =
        code == CURLE_OPERATION_TIMEDOUT
            ? g_strdup_printf("no answer to %s within %s", exchange->what,
                              duration_rounded(exchange->deadline - exchange->began).text)
        : code == CURLE_COULDNT_CONNECT ? g_strdup_printf("'%s proxy' has ended", exchange->kube->program)
                                        : g_strdup_printf("the reply to %s broke off", exchange->what);
    return unreachable(exchange, cause, err);
}

/* Admission answers 403 too; only the authorizer's message has this form. */
static bool hint_missing_rule(const Kube *kube, const char *message, Error **err)
{
    g_autoptr(GRegex) regex = g_regex_new("cannot (\\w+) resource \"([^\"]+)\" in API group \"([^\"]*)\" "
                                          "(?:in the namespace \"([^\"]+)\")?",
                                          0, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(regex, message, 0);
    guint count = g_strv_length(parts);
    if (count < 5)
        return false;
    Right right = { parts[3], parts[2], parts[1], count > 5 && *parts[4] ? parts[4] : NULL };
    g_autofree char *remedy = right_remedy(&right, kube->namespace);
    error_hint(err, "%s", remedy);
    return true;
}

/* Admission charges each new object to the namespace's quotas, and refuses it if another client changed one
 * at that moment, or if a new quota has not been counted yet. Nothing was created, and another try may
 * succeed. A Conflict that lists causes is about the fields of an applied object, and stays. */
static bool is_contended(const json_t *status)
{
    return (text_is(json_text_at(status, "reason"), "Conflict") && !json_at(status, "details.causes")) ||
           strstr(json_text_at(status, "message") ?: "", "status unknown for quota");
}

static KubeStatus server_refused(Exchange *exchange, long http, Error **err)
{
    json_auto_t *status = json_loads(exchange->body->str, 0, NULL);
    const char *said = json_text_at(status, "message");
    g_autofree char *message = text_excerpt(said ?: exchange->body->str, 1000);
    g_strstrip(message);
    /* No Status object: the error is the proxy's or a load balancer's. */
    exchange->kube->silent = http >= 500 && !said;
    if (exchange->kube->silent) {
        exchange->kube->outage_at = clock_now();
        return unreachable(exchange, *message ? message : "no answer", err);
    }
    if (said)
        error_set(err, "%s", message);
    else
        error_set(err, "%s: HTTP %ld%s%s", exchange->what, http, *message ? ": " : "", message);
    exchange->contended = is_contended(status);
    if (exchange->contended)
        error_hint(err, "the cluster said so at every try; run it again when the namespace is less busy");
    switch (http) {
    case 401:
        error_prefix(err, "the cluster '%s' does not accept the login", exchange->kube->context);
        error_hint(err, "log in again, until '%s get pods' works", exchange->kube->program);
        return KUBE_REFUSED;
    case 403:
        return hint_missing_rule(exchange->kube, message, err) ? KUBE_FORBIDDEN : KUBE_REFUSED;
    case 404:
        return KUBE_NOT_FOUND;
    case 409:
        return text_is(json_text_at(status, "reason"), "AlreadyExists") ? KUBE_EXISTS : KUBE_REFUSED;
    case 410:
        return KUBE_EXPIRED;
    default:
        return http == 429 || http >= 500 ? KUBE_UNREACHABLE : KUBE_REFUSED;
    }
}

KubeStatus exchange_end_try(Exchange *exchange, CURLcode code, double *pause, Error **err)
{
    *pause = 0;
    if (code == CURLE_OK && exchange_accepted(exchange)) {
        exchange->kube->silent = false;
        return KUBE_OK;
    }
    if (!exchange->overslept && clock_now() > exchange->deadline + OVERSLEPT_S) {
        exchange->overslept = true;
        exchange->deadline += clock_now() - exchange->began;
        exchange->began = clock_now();
    }
    const Kube *kube = exchange->kube;
    long http = http_status(exchange);
    KubeStatus status = code ? transport_failed(exchange, code, err) : server_refused(exchange, http, err);

    /* A server that has never answered is more likely the wrong one than one that is restarting. */
    bool passing = status == KUBE_FORBIDDEN ? kube_is_away(kube)
                                            : status == KUBE_UNREACHABLE && code != CURLE_COULDNT_CONNECT &&
                                                  (kube->version || http == 429);
    double wait = fmax(exchange->retry_after, exchange->backoff * g_random_double_range(1, 1.25));
    if ((passing || exchange->contended) && !exchange->once && clock_now() + wait < exchange->deadline)
        *pause = wait;
    exchange->backoff = fmin(2 * exchange->backoff, MOST_BACKOFF_S);
    /* A denial from a server that is warming up is passed on as "unreachable", so that a caller that does its
     * own retrying tries again. */
    return passing && exchange->once && status == KUBE_FORBIDDEN ? KUBE_UNREACHABLE : status;
}

KubeStatus exchange_parse(Exchange *exchange, json_t **reply, Error **err)
{
    json_error_t error;
    if (exchange->unread)
        g_string_truncate(exchange->body,
                          json_prune(exchange->body->str, exchange->body->len, exchange->unread));
    *reply = json_loadb(exchange->body->str, exchange->body->len, 0, &error);
    if (*reply)
        return KUBE_OK;
    g_autofree char *start = text_excerpt(exchange->body->str, 80);
    error_set(err, "the reply to %s is not JSON: '%s'", exchange->what, start);
    return KUBE_UNREACHABLE;
}
