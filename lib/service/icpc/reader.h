/* What the files that read a package share. */
#ifndef MB_SERVICE_ICPC_READER_H
#define MB_SERVICE_ICPC_READER_H

#include "service/icpc/package.h"
#include "service/yaml/document.h"

struct mb_package_reader {
    struct mb_arena *arena;
    struct mb_package *package;
    struct mb_loc later_scoring, legacy_scoring; /* a key of each kind, if one has been seen */
    struct mb_err *err;
};

/* values.c. A key with no value counts as absent, and absence leaves the result as it is. */

/* NULL for a missing or empty file. Otherwise a mapping, whose keys are among `keys` if given. */
int mb_icpc_read_yaml(struct mb_package_reader *reader, const char *path, const char *const *keys,
                      const struct mb_yaml **root);
/* `mapping` may be NULL. */
const struct mb_yaml *mb_icpc_member(const struct mb_yaml *mapping, const char *key);
/* A list of words, or one text that holds them. Constants are expanded. */
int mb_icpc_read_words(struct mb_package_reader *reader, const struct mb_yaml *node,
                       mb_strings *words);
int mb_icpc_read_number(const struct mb_yaml *node, double *number, struct mb_err *err);
int mb_icpc_read_boolean(const struct mb_yaml *node, bool *value, struct mb_err *err);
/* The index of its text among `words`, or `absent`. */
int mb_icpc_read_choice(const struct mb_yaml *node, const char *const *words, int absent,
                        struct mb_err *err);
int mb_icpc_refuse(struct mb_loc at, const char *feature, struct mb_err *err);

/* The absolute path of the package's entry, or NULL if there is none. */
const char *mb_icpc_find(struct mb_arena *arena, const struct mb_package *package,
                         const char *name);
/* Sorted, and without those that a dot hides. */
int mb_icpc_list(struct mb_arena *arena, const char *path, mb_strings *names, struct mb_err *err);
bool mb_icpc_is_directory(const char *path);

/* read_problem.c: problem.yaml, and which validators there are. */
int mb_icpc_read_problem(struct mb_package_reader *reader);

/* read_settings.c: the YAML file of a test, over what it has inherited. */
int mb_icpc_read_group_settings(struct mb_package_reader *reader, const char *directory,
                                struct mb_test *group);
int mb_icpc_read_case_settings(struct mb_package_reader *reader, const char *path,
                               struct mb_test *test);

/* read_data.c: the tree of tests. */
int mb_icpc_read_data(struct mb_package_reader *reader);

/* examples.c */
int mb_icpc_read_example_rules(struct mb_package_reader *reader);
/* All that the rules say of the submission with this path from submissions/. */
struct mb_example_rule mb_icpc_example_rule(const struct mb_package *package, const char *name);

#endif
