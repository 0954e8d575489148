/* An explanation, for a person. */
#include "explain/explain.h"

#include "base/text.h"
#include "lang/source.h"
#include "report/print.h"
#include "report/quote.h"

enum { WIDTH = 80 };

static void print_field(FILE *out, const char *name, const char *value)
{
    mb_print(out, MB_STRONG, "%-10s", name);
    mb_print(out, MB_PLAIN, "%s\n", value);
}

static void print_choice(struct mb_arena *arena, const struct mb_prospect *prospect, FILE *out)
{
    const struct mb_choice *choice = &prospect->choice;
    print_field(out, "Program", prospect->command.real);
    if (choice->type != NULL) {
        print_field(out, "Type", choice->type);
        print_field(out, "From", mb_loc_text(arena, &choice->labelled));
        print_field(out, "Accepted", mb_loc_text(arena, &choice->accepted));
        print_field(out, "", mb_skip_blanks(choice->accepted.text));
    } else {
        print_field(out, "Type", "none: --box chose the box");
    }
    print_field(out, "Box", choice->box_file);
    if (choice->box.sets_umask)
        print_field(out, "Umask", mb_format(arena, "%03o", choice->box.umask));
}

static bool share_a_heading(const struct mb_clause *a, const struct mb_clause *b)
{
    return a->at->line == b->at->line && mb_equal(a->at->file, b->at->file) &&
           mb_equal(a->words, b->words);
}

static const char *target_text(struct mb_arena *arena, const struct mb_clause *clause)
{
    bool is_endpoint = clause->protocols != 0;
    const char *target = is_endpoint ? clause->target : mb_shell_word(arena, clause->target);
    if (clause->value == NULL)
        return target;
    return mb_format(arena, "%s%s%s", target, mb_equal(clause->kind, "rename") ? " -> " : "=",
                     mb_shell_word(arena, clause->value));
}

static void print_clauses(struct mb_arena *arena, const mb_clauses *clauses, FILE *out)
{
    size_t column = WIDTH;
    mb_print(out, MB_STRONG, "The program");
    MB_EACH(clause, clauses) {
        if (clause == clauses->items || !share_a_heading(clause, clause - 1)) {
            fputs("\n  ", out);
            mb_print(out, clause->allow ? MB_GOOD : MB_BAD, "%s", clause->words);
            mb_print(out, MB_FAINT, clause->at->file[0] == '(' ? "  %s" : "  (%s)",
                     mb_loc_text(arena, clause->at));
            column = WIDTH;
        }
        if (clause->target == NULL)
            continue;
        const char *text = target_text(arena, clause);
        if (column + 1 + strlen(text) > WIDTH)
            column = (size_t)fprintf(out, "\n     ") - 1;
        mb_print(out, MB_PLAIN, " %s", text);
        column += 1 + strlen(text);
    }
    fputs("\n  and may do nothing else. A directory covers all that is beneath it.\n", out);
}

static void print_walls(const struct mb_explanation *explanation, FILE *out)
{
    mb_print(out, MB_STRONG, "Walls\n");
    for (const struct mb_wall *wall = explanation->walls; wall < explanation->walls + MB_WALL_COUNT;
         wall++) {
        if (!wall->used)
            mb_print(out, MB_DOUBTFUL, "  %-8s not used: %s\n", wall->name, wall->reason);
        MB_EACH(duty, &wall->duties)
            mb_print(out, MB_PLAIN, "  %-8s %s\n", duty == wall->duties.items ? wall->name : "",
                     *duty);
    }
}

void mb_explanation_print(const struct mb_explanation *explanation, FILE *out)
{
    const struct mb_prospect *prospect = explanation->prospect;
    print_choice(prospect->arena, prospect, out);
    fputc('\n', out);
    print_clauses(prospect->arena, &explanation->clauses, out);
    fputc('\n', out);
    if (prospect->grant.dropped.count > 0) {
        mb_print(out, MB_STRONG, "Dropped\n");
        MB_EACH(sentence, &prospect->grant.dropped)
            mb_print(out, MB_DOUBTFUL, "  %s\n", *sentence);
        fputc('\n', out);
    }
    print_walls(explanation, out);
    if (explanation->obstacle != NULL) {
        fputc('\n', out);
        mb_print(out, MB_BAD, "It would not start: %s\n", explanation->obstacle);
    }
}
