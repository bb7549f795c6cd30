/* Requests that block. */
#include "kube/internal.h"

#include "base/os/interrupt.h"

#include <poll.h>
#include <string.h>

#define PAGE_ITEMS "250" /* a parsed node takes about 100 kB */

static int on_progress(G_GNUC_UNUSED void *data, G_GNUC_UNUSED curl_off_t to_get,
                       G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    return interrupt_signal();
}

static KubeStatus perform(Exchange *exchange, bool cleanup, Error **err)
{
    curl_easy_setopt(exchange->curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(exchange->curl, CURLOPT_NOPROGRESS, (long)cleanup);
    for (;;) {
        g_autoptr(Error) failure = NULL;
        double pause;
        exchange_begin_try(exchange);
        CURLcode code =
            !cleanup && interrupt_signal() ? CURLE_ABORTED_BY_CALLBACK : curl_easy_perform(exchange->curl);
        KubeStatus status = exchange_end_try(exchange, code, &pause, &failure);
        if (pause == 0) {
            if (failure && err) {
                error_free(*err);
                *err = g_steal_pointer(&failure);
            }
            return status;
        }
        poll(&(struct pollfd){ cleanup ? -1 : interrupt_fd(), POLLIN, 0 }, 1, (int)(1000 * pause));
    }
}

KubeStatus kube_request(Kube *kube, const KubeRequest *request, json_t **reply, Error **err)
{
    g_auto(Exchange) exchange;
    exchange_init(&exchange, kube, request);
    exchange_attach(&exchange, kube->blocking);
    KubeStatus status = perform(&exchange, request->cleanup, err);
    return status == KUBE_OK && reply ? exchange_parse(&exchange, reply, err) : status;
}

KubeStatus kube_get(Kube *kube, const char *path, json_t **reply, Error **err)
{
    return kube_request(kube, &(KubeRequest){ .path = path }, reply, err);
}

char *page_path(const char *path, const char *token)
{
    g_autofree char *limited = kube_query(path, "limit", PAGE_ITEMS);
    return kube_query(limited, "continue", token);
}

const char *page_token(const json_t *page)
{
    const char *token = json_text_at(page, "metadata.continue");
    return token && *token ? token : NULL;
}

KubeStatus kube_list(Kube *kube, const char *path, KubeVisit *visit, void *data, Error **err)
{
    return kube_list_without(kube, path, NULL, visit, data, err);
}

KubeStatus kube_list_without(Kube *kube, const char *path, const char *const *unread, KubeVisit *visit,
                             void *data, Error **err)
{
    g_autofree char *next = page_path(path, NULL);
    while (next) {
        json_auto_t *page = NULL;
        KubeStatus status = kube_request(kube, &(KubeRequest){ .path = next, .unread = unread }, &page, err);
        if (status != KUBE_OK)
            return status;
        size_t i;
        json_t *item, *items = json_object_get(page, "items");
        json_array_foreach(items, i, item)
            visit(item, data);
        g_free(next);
        next = page_token(page) ? page_path(path, page_token(page)) : NULL;
    }
    return KUBE_OK;
}

char *kube_path(const Kube *kube, const char *api, const char *format, ...)
{
    g_autofree char *rest = FORMAT_ARGUMENTS(format);
    g_autofree char *namespace = g_uri_escape_string(kube->namespace, NULL, FALSE);
    return g_strdup_printf("%s/namespaces/%s/%s", api, namespace, rest);
}

char *kube_query(const char *path, const char *key, const char *value)
{
    if (!value)
        return g_strdup(path);
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    return g_strdup_printf("%s%c%s=%s", path, strchr(path, '?') ? '&' : '?', key, escaped);
}
