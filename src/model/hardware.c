#include "model/hardware.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

/* AMD's drivers add the features that are on, as in gfx942:sramecc+:xnack-. */
static bool is_called(const char *device, const char *name)
{
    size_t length = strlen(name);
    return g_ascii_strncasecmp(device, name, length) == 0 && (!device[length] || device[length] == ':');
}

static bool is_of_model(const HardwareModel *model, const char *device, int units)
{
    bool named = is_called(device, model->name);
    for (const char **name = model->names; name && *name; name++)
        named |= is_called(device, *name);
    return named && (!model->units || model->units == units);
}

const HardwareModel *hardware_model(const HardwareTable *table, const char *device, int units)
{
    EACH(const HardwareModel, model, table->models)
        if (device && is_of_model(model, device, units))
            return model;
    return NULL;
}

static const HardwareFigure *hardware_figure(const GPtrArray *figures, const char *name)
{
    EACH(const HardwareFigure, figure, figures)
        if (g_ascii_strcasecmp(figure->name, name) == 0)
            return figure;
    return NULL;
}

/* Takes ownership of BASIS. A floor does not apply to a metric for which lower is better, and a ceiling
 * applies only to such a metric. */
static Expectation expect_figure(const HardwareFigure *figure, const HardwareQuery *query, double scale,
                                 char *basis)
{
    g_autofree char *owned = basis;
    if (!figure || (query->lower ? figure->floor : figure->ceiling))
        return (Expectation){ 0 };
    double limit = query->lower ? figure->ceiling ?: figure->expected / USUAL_FLOOR
                                : figure->floor ?: figure->expected * USUAL_FLOOR;
    return (Expectation){ g_intern_string(owned), scale * figure->expected, scale * limit,
                          .revision = figure->revision, .peak = scale * figure->peak };
}

static const HardwareFigure *figure_for(const GPtrArray *figures, const HardwareQuery *query)
{
    g_autofree char *own_name = g_strconcat(query->workload, ".", query->metric, NULL);
    /* A variant such as fp64_own must not fall back on the plain fp64 figure, which would be too high for
     * it. */
    bool variant = g_str_has_prefix(query->figure, query->metric);
    return hardware_figure(figures, own_name) ?: hardware_figure(figures, query->figure) ?: variant ? NULL : hardware_figure(figures, query->metric);
}

static Expectation expect_of_model(const HardwareModel *model, const HardwareQuery *query)
{
    return model ? expect_figure(figure_for(model->figures, query), query, 1,
                                 g_strconcat("the ", model->name, NULL))
                 : (Expectation){ 0 };
}

/* OWN and MODEL are the user's entry for the device and the shipped one. Either may be NULL. */
static Expectation expect_of_link(const HardwareTable *table, const HardwareModel *own,
                                  const HardwareModel *model, const HardwareQuery *query)
{
    const HardwareFigure *share = query->link > 0 ? figure_for(table->shares, query) : NULL;
    if (!share)
        return (Expectation){ 0 };
    Expectation of_link =
        expect_figure(share, query, query->link,
                      g_strdup_printf("a link of %s%s%s", number_rounded(query->link, 3).text,
                                      query->unit ? " " : "", query->unit ?: ""));
    if (!share->at_most)
        return of_link;
    HardwareQuery other = *query;
    other.figure = share->at_most;
    Expectation bound = expect_of_model(own, &other);
    bound = bound.basis ? bound : expect_of_model(model, &other);
    if (!bound.basis || bound.expected >= of_link.expected)
        return bound.basis ? of_link : bound;
    bound.limit = bound.expected * of_link.limit / of_link.expected;
    return bound;
}

static Expectation expect_of_any(const HardwareTable *table, const HardwareQuery *query)
{
    return expect_figure(figure_for(table->figures, query), query, 1, g_strdup("healthy hardware"));
}

const HardwareModel *hardware_own_model(const HardwareTable *own, const HardwareTable *shipped,
                                        const char *device, int units)
{
    const HardwareModel *ours = hardware_model(shipped, device, units);
    return hardware_model(own, device, units) ?: hardware_model(own, ours ? ours->name : NULL, units);
}

Expectation hardware_expect(const HardwareTable *own, const HardwareTable *shipped,
                            const HardwareQuery *query)
{
    const HardwareModel *model = hardware_model(shipped, query->device, query->units),
                        *own_model = hardware_own_model(own, shipped, query->device, query->units);
    Expectation found = expect_of_model(own_model, query);
    found = found.basis ? found : expect_of_link(own, own_model, model, query);
    found = found.basis ? found : expect_of_any(own, query);
    if (found.basis) {
        found.stated = true;
        return found;
    }
    /* The slot may be slower than the card, so the figure for the link comes first. The exception is a model
     * without PCIe, such as a Grace system's GPU, which reports a link that it does not use. */
    Expectation of_model = expect_of_model(model, query);
    if (!of_model.basis || model->pcie)
        found = expect_of_link(shipped, own_model, model, query);
    return found.basis ? found : of_model.basis ? of_model : expect_of_any(shipped, query);
}
