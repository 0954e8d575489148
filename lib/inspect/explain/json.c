/* An explanation, for a program. mapbox-explain(1) promises these fields. */
#include "inspect/explain/explain.h"

#include "output/json.h"

static json_t *place_json(const struct mb_loc *at)
{
    bool built_in = at->file[0] == '(';
    return json_pack("{s:o, s:o, s:o}", "file", mb_json_text(built_in ? NULL : at->file), "line",
                     at->line > 0 ? json_integer(at->line) : json_null(), "text",
                     mb_json_text(built_in ? at->file : at->text));
}

static json_t *clause_json(const struct mb_clause *clause)
{
    MB_SCOPED_ARENA(arena);
    mb_strings rights = mb_right_names(&arena, clause->rights), protocols = {0};
    if (clause->protocols & MB_TCP)
        MB_PUSH(&arena, &protocols, "tcp");
    if (clause->protocols & MB_UDP)
        MB_PUSH(&arena, &protocols, "udp");
    json_t *object = json_pack("{s:s, s:b}", "kind", clause->kind, "allow", clause->allow);
    json_object_set_new(object, "rights", mb_json_texts(&rights));
    json_object_set_new(object, "protocols", mb_json_texts(&protocols));
    json_object_set_new(object, "target", mb_json_text(clause->target));
    json_object_set_new(object, "value", mb_json_text(clause->value));
    json_object_set_new(
        object, "except",
        mb_json_text(clause->exceptions.count > 0 ? clause->exceptions.items[0] : NULL));
    json_object_set_new(object, "exceptions", mb_json_texts(&clause->exceptions));
    json_object_set_new(object, "meaning", mb_json_text(clause->words));
    json_object_set_new(object, "source", place_json(clause->at));
    return object;
}

static json_t *mechanisms_json(const struct mb_explanation *explanation)
{
    json_t *all = json_object();
    for (size_t i = 0; i < MB_MECHANISM_COUNT; i++) {
        const struct mb_mechanism *mechanism = &explanation->mechanisms[i];
        json_object_set_new(all, mechanism->key,
                            json_pack("{s:b, s:o, s:o}", "used", mechanism->used, "enforces",
                                      mb_json_texts(&mechanism->duties), "reason",
                                      mb_json_text(mechanism->reason)));
    }
    return all;
}

int mb_explanation_print_json(const struct mb_explanation *explanation, FILE *out,
                              struct mb_err *err)
{
    const struct mb_run_spec *spec = explanation->spec;
    const struct mb_selected_box *selected = &spec->selected;
    const struct mb_plan *plan = &explanation->plan;
    bool typed = selected->type != NULL;
    json_t *rules = json_array(), *all = json_object();
    MB_EACH(clause, &explanation->clauses)
        json_array_append_new(rules, clause_json(clause));

    json_object_set_new(all, "program", mb_json_text(spec->command.real));
    json_object_set_new(all, "type", mb_json_text(selected->type));
    json_object_set_new(all, "class", mb_json_text(selected->class_name));
    json_object_set_new(all, "label", typed ? place_json(&selected->labelled) : json_null());
    json_object_set_new(all, "entry", typed ? place_json(&selected->accepted) : json_null());
    json_object_set_new(all, "box", mb_json_text(selected->box_file));
    json_object_set_new(all, "rules", rules);
    json_object_set_new(all, "umask",
                        selected->box.sets_umask ? json_sprintf("%03o", selected->box.umask)
                                                 : json_null());
    json_object_set_new(all, "dropped", mb_json_texts(&spec->grant.dropped));
    json_object_set_new(all, "engine",
                        json_string(plan->view             ? "view"
                                    : plan->landlock_reads ? "floor"
                                                           : "trace"));
    json_object_set_new(all, "mechanism", json_string(mb_engine_name(mb_plan_engine(plan))));
    json_object_set_new(all, "metadata_shows", json_boolean(plan->shows_metadata));
    json_object_set_new(all, "walls", mechanisms_json(explanation));
    json_object_set_new(all, "obstacle", mb_json_text(explanation->obstacle));
    return mb_json_print(all, out, err);
}
