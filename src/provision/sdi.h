/* The resource-plan catalog of SAP Data Intelligence: the tenant parameter resourceplan.service.catalog. */
#pragma once

#include "base/data/json.h"

/* TEXT, as text_decode gives it, is JSON or the base64 of JSON. Errors start with NAME. */
json_t *sdi_catalog_parse(const char *name, const char *text, Error **err);

/* The parameter's value, without a line end. The caller frees it. */
char *sdi_catalog_encode(const json_t *catalog);

/* "KEY=VALUE,..." as an object of strings; empty for empty TEXT. */
json_t *sdi_selector_parse(const char *text, Error **err);

/* Gives each plan called ID its GPUs and SELECTOR, and adds the lines that differ to CHANGES. Returns a new
 * array of those plans. On failure CATALOG may be half changed. */
json_t *sdi_catalog_edit(json_t *catalog, const char *id, long gpus, const json_t *selector, GString *changes,
                         Error **err);

/* What keeps the pods of an edited PLAN off NODE, a Kubernetes object, or NULL. The caller frees it. */
char *sdi_node_obstacle(const json_t *plan, const json_t *node);
