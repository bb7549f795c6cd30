#include "engine/ssh/wire/node-json.h"

#include "base/data/json-struct.h"

static bool read_vendor(void *member, const json_t *value)
{
    *(const GpuVendor **)member = json_is_string(value) ? gpu_vendor_named(json_string_value(value)) : NULL;
    return true;
}

static json_t *write_vendor(const void *member)
{
    const GpuVendor *vendor = *(const GpuVendor *const *)member;
    return vendor ? json_string(vendor->name) : NULL;
}

static const JsonType json_as_vendor = { read_vendor, write_vendor };

#define KEY(Struct, member, type)                                                                            \
    {                                                                                                        \
#member, &json_as_##type, offsetof(Struct, member), true                                             \
    }

static const JsonKey node_keys[] = {
    KEY(Node, cpus, double),
    KEY(Node, memory, double),
    KEY(Node, disk, double),
    KEY(Node, usable_cpus, double),
    KEY(Node, usable_memory, double),
    KEY(Node, hardware, text),
    KEY(Node, model, text),
    KEY(Node, slot, text),
    { 0 },
};

static const JsonKey gpu_keys[] = {
    KEY(NodeGpus, vendor, vendor),
    KEY(NodeGpus, present, double),
    KEY(NodeGpus, usable, double),
    KEY(NodeGpus, granted, double),
    KEY(NodeGpus, memory, double),
    KEY(NodeGpus, model, text),
    KEY(NodeGpus, driver, text),
    KEY(NodeGpus, no_opencl, flag),
    KEY(NodeGpus, why_fewer, text),
    KEY(NodeGpus, hint, text),
    { 0 },
};

static const JsonKey offer_keys[] = {
    KEY(GpuOffer, vendor, vendor),
    KEY(GpuOffer, count, count),
    KEY(GpuOffer, sliced, flag),
    KEY(GpuOffer, by_name, flag),
    KEY(GpuOffer, integrated, flag),
    KEY(GpuOffer, outranked, flag),
    { 0 },
};

json_t *node_to_survey_json(const Node *node)
{
    json_t *offers = json_array(), *findings = json_array();
    EACH(const GpuOffer, offer, node->gpus.offers)
        json_array_append_new(offers, json_struct_write(offer_keys, offer, NULL));
    EACH(const Finding, finding, node->findings)
        json_array_append_new(findings, finding_to_json(finding, NULL));
    return json_pack("{so so so so sO*}", "node", json_struct_write(node_keys, node, NULL), "gpus",
                     json_struct_write(gpu_keys, &node->gpus, NULL), "offers", offers, "findings", findings,
                     "serials", node->serials);
}

void node_read_survey_json(Node *node, json_t *object, Pool *pool)
{
    json_keep(pool, json_incref(object));
    json_decref(json_struct_read(node_keys, node, json_at(object, "node")));
    json_decref(json_struct_read(gpu_keys, &node->gpus, json_at(object, "gpus")));
    node->serials = json_at(object, "serials");
    node->gpus.offers = pool_array(pool);
    size_t i;
    json_t *offer;
    json_array_foreach(json_at(object, "offers"), i, offer)
        json_decref(json_struct_read(offer_keys, node_add_offer(node, pool, (GpuOffer){ 0 }), offer));
    node->findings = pool_array(pool);
    const GPtrArray *findings = run_findings_from_json(json_at(object, "findings"), pool);
    EACH(RunFinding, each, findings)
        g_ptr_array_add(node->findings, &each->finding);
}
