/* An explanation, for a person. */
#include "inspect/explain/explain.h"

#include "base/quote.h"
#include "base/text.h"
#include "output/print.h"

static void print_field(FILE *out, const char *name, const char *value)
{
    mb_print(out, MB_STRONG, "%-10s", name);
    mb_print(out, MB_PLAIN, "%s\n", value);
}

static void print_choice(struct mb_arena *arena, const struct mb_run_spec *spec, FILE *out)
{
    const struct mb_selected_box *selected = &spec->selected;
    print_field(out, "Program", spec->command.real);
    if (selected->type != NULL) {
        print_field(out, "Type", selected->type);
        print_field(out, "From", mb_loc_text(arena, &selected->labelled));
        print_field(out, "Accepted", mb_loc_text(arena, &selected->accepted));
        print_field(out, "", mb_line_text(arena, &selected->accepted));
    } else {
        print_field(out, "Type", "none: --box chose the box");
    }
    print_field(out, "Box", selected->box_file);
    if (selected->box.sets_umask)
        print_field(out, "Umask", mb_arena_format(arena, "%03o", selected->box.umask));
}

/* Lines that follow each other and say the same are shown as one. */
static bool share_a_heading(const struct mb_clause *a, const struct mb_clause *next)
{
    return next->at->line - a->at->line <= 1 && mb_equal(a->at->file, next->at->file) &&
           mb_equal(a->words, next->words);
}

/* The box has been named in full above, and there is only one common.box. */
static const char *source_text(const struct mb_run_spec *spec, const struct mb_loc *first,
                               const struct mb_loc *last)
{
    struct mb_arena *arena = spec->arena;
    const char *box = spec->selected.box_file;
    if (first->file[0] == '(')
        return first->file;
    struct mb_loc shown = *first;
    if (mb_equal(mb_path_parent(arena, first->file), mb_path_parent(arena, box)) ||
        (mb_explain_is_routine(first) && !mb_ends_with(box, "/common.box")))
        shown.file = first->file[0] == '/' ? mb_path_base(first->file) : first->file;
    if (last->line == first->line || first->file[0] != '/')
        return mb_arena_format(arena, "(%s)", mb_loc_text(arena, &shown));
    return mb_arena_format(arena, "(%s:%d-%d)", shown.file, first->line, last->line);
}

static const char *target_text(struct mb_arena *arena, const struct mb_clause *clause)
{
    bool is_endpoint = clause->protocols != 0;
    const char *target = is_endpoint ? clause->target : mb_quote_for_shell(arena, clause->target);
    for (size_t i = 0; !clause->allow && i < clause->exceptions.count; i++)
        target = mb_arena_format(arena, "%s %s%s%s", target, i == 0 ? "(except " : "",
                                 mb_quote_for_shell(arena, clause->exceptions.items[i]),
                                 i + 1 == clause->exceptions.count ? ")" : "");
    if (clause->value == NULL)
        return target;
    return mb_arena_format(arena, "%s%s%s", target, mb_equal(clause->kind, "rename") ? " -> " : "=",
                           mb_quote_for_shell(arena, clause->value));
}

/* Links lead many of a line's names into one directory. Only the first few are compared, so that a
 * long list takes no longer than it does to print. */
static bool is_covered(const struct mb_clause *first, const struct mb_clause *clause)
{
    enum { COMPARED = 32 };
    for (const struct mb_clause *other = first; other < clause && other < first + COMPARED; other++)
        if (mb_equal(clause->kind, "path") && (other->allow || other->exceptions.count == 0) &&
            mb_path_beneath(clause->target, other->target))
            return true;
    return false;
}

static void print_group(const struct mb_run_spec *spec, const struct mb_clause *first,
                        const struct mb_clause *last, FILE *out)
{
    size_t column = MB_WIDTH;
    mb_print(out, first->allow ? MB_GOOD : MB_BAD, "  %s", first->words);
    mb_print(out, MB_FAINT, "  %s", source_text(spec, first->at, last->at));
    for (const struct mb_clause *clause = first; clause <= last; clause++) {
        if (clause->target == NULL || is_covered(first, clause))
            continue;
        const char *text = target_text(spec->arena, clause);
        if (column + 1 + strlen(text) > MB_WIDTH)
            column = (size_t)fprintf(out, "\n     ") - 1;
        mb_print(out, MB_PLAIN, " %s", text);
        column += 1 + strlen(text);
    }
    fputc('\n', out);
}

static void print_clauses(const struct mb_explanation *explanation, FILE *out)
{
    const mb_clauses *clauses = &explanation->clauses;
    const struct mb_clause *start = clauses->items, *end = start + clauses->count;
    for (const struct mb_clause *first = start, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && share_a_heading(last, last + 1);)
            last++;
        if (first == start) {
            mb_print(out, MB_STRONG, "The program\n");
        } else if (mb_explain_is_routine(first->at) && !mb_explain_is_routine(first[-1].at)) {
            fputc('\n', out);
            mb_print(out, MB_STRONG, "As in any box, it also\n");
        }
        print_group(explanation->spec, first, last, out);
    }
    fputs("\nAll else is denied. A directory covers all that is beneath it.\n", out);
}

static void print_mechanisms(const struct mb_explanation *explanation, FILE *out)
{
    mb_print(out, MB_STRONG, "Enforcement\n");
    for (const struct mb_mechanism *mechanism = explanation->mechanisms;
         mechanism < explanation->mechanisms + MB_MECHANISM_COUNT; mechanism++) {
        if (!mechanism->used)
            mb_print(out, MB_DOUBTFUL, "  %-9s not used: %s\n", mechanism->name, mechanism->reason);
        MB_EACH(duty, &mechanism->duties)
            mb_print(out, MB_PLAIN, "  %-9s %s\n",
                     duty == mechanism->duties.items ? mechanism->name : "", *duty);
    }
}

static void print_tolerance(const struct mb_explanation *explanation, FILE *out)
{
    const struct mb_plan *plan = &explanation->plan;
    if (!explanation->spec->selected.box.tolerates_metadata)
        return;
    fputc('\n', out);
    if (!plan->shows_metadata) {
        fputs("tolerate metadata has no effect here: what is not granted stays hidden.\n", out);
        return;
    }
    mb_print(out, MB_DOUBTFUL,
             "tolerate metadata takes effect: the names, sizes and times of %s files show.\n",
             plan->view ? "denied" : "all");
    if (plan->landlock_reads)
        fputs("/proc can be read, with other processes' command lines.\n", out);
    fputs("--exact hides them, which is slower.\n", out);
}

void mb_explanation_print(const struct mb_explanation *explanation, FILE *out)
{
    const struct mb_run_spec *spec = explanation->spec;
    print_choice(spec->arena, spec, out);
    fputc('\n', out);
    print_clauses(explanation, out);
    fputc('\n', out);
    if (spec->grant.dropped.count > 0) {
        mb_print(out, MB_STRONG, "Dropped\n");
        MB_EACH(sentence, &spec->grant.dropped)
            mb_print(out, MB_DOUBTFUL, "  %s\n", *sentence);
        fputc('\n', out);
    }
    print_mechanisms(explanation, out);
    if (explanation->debug_obstacle != NULL) {
        fputc('\n', out);
        mb_print(out, MB_DOUBTFUL, "The debug feature is off: %s\n", explanation->debug_obstacle);
    }
    print_tolerance(explanation, out);
    if (explanation->obstacle != NULL) {
        fputc('\n', out);
        mb_print(out, MB_BAD, "It would not start: %s\n", explanation->obstacle);
    }
}
