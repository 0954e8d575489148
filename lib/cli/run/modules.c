#include "cli/run/modules.h"

#include "base/path.h"
#include "cli/run/directories.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* The size of a module that a program will start is not known in advance. The allowance for this
 * much fits many times as much of what compilers make. */
enum { TYPICAL_MODULE_BYTES = 1 << 20 };
/* The part of an allowance that a running module's stack and host may need. */
enum { RUNNING_BYTES = 32 << 20 };

const char *mb_module_host_path(const struct mb_run_spec *spec)
{
    return mb_path_join(spec->arena, mb_helpers_directory(spec->arena, &spec->dirs), "mapbox-wasi");
}

static uint64_t limit_of(const struct mb_limits *limits, enum mb_limit_kind kind)
{
    return mb_has_limit(limits, kind) ? limits->most[kind] : INT64_MAX;
}

mb_strings mb_module_host_words(const struct mb_run_spec *spec, unsigned flags,
                                const struct mb_limits *limits)
{
    mb_strings directories = mb_module_directories(spec, flags & MB_HOST_NESTED), words = {0};
    const uint64_t numbers[] = {flags, limit_of(limits, MB_LIMIT_INSTRUCTIONS),
                                limit_of(limits, MB_LIMIT_MEMORY), directories.count};
    for (size_t i = 0; i < MB_COUNT(numbers); i++)
        MB_PUSH(spec->arena, &words, mb_arena_format(spec->arena, "%" PRIu64, numbers[i]));
    MB_EACH(directory, &directories)
        MB_PUSH(spec->arena, &words, *directory);
    return words;
}

int mb_counter_page_make(struct mb_run_spec *spec, struct mb_err *err)
{
    const size_t size = sizeof(struct mb_counter_page);
    MB_OWNED_FD file = memfd_create("ledger", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* Unsealed, it could be cut short, and reading it would raise SIGBUS in mapbox. */
    void *page = file < 0 || ftruncate(file, (off_t)size) < 0 ||
                         fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (page == MAP_FAILED)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot prepare to count instructions");
    spec->modules.page = page;
    spec->modules.page_fd = mb_fd_give(&file);
    return 0;
}

int mb_modules_offer(struct mb_run_spec *spec, const struct mb_limits *limits, struct mb_err *err)
{
    if (!mb_run_may_exec(spec))
        return 0;
    unsigned flags = MB_HOST_NESTED | (spec->request->wasm == MB_WASM_RUST ? MB_HOST_RUST : 0);
    struct mb_limits exact = {0};
    if (mb_has_limit(limits, MB_LIMIT_INSTRUCTIONS) || getenv(MB_COUNT_MODULES) != NULL) {
        MB_TRY(mb_counter_page_make(spec, err));
        spec->memory_allowance = mb_module_allowance(TYPICAL_MODULE_BYTES);
        flags |= MB_HOST_METERED;
        exact = *limits;
    }
    spec->modules.words = mb_module_host_words(spec, flags, &exact);
    spec->modules.program = mb_checked(open(mb_module_host_path(spec), O_RDONLY | O_CLOEXEC));
    spec->modules.must_be_executable = spec->request->options.cgi;
    return 0;
}

void mb_modules_conclude(const struct mb_run_spec *spec, const struct mb_limits *limits, FILE *log,
                         struct mb_result *result)
{
    const struct mb_counter_page *page = spec->modules.page;
    if (page == NULL)
        return;
    uint64_t budget = limit_of(limits, MB_LIMIT_INSTRUCTIONS), spent = page->instructions;
    bool exhausted = page->state == MB_COUNTER_OUT_OF_INSTRUCTIONS || spent > budget;
    /* The run may have ended before the sampler looked. */
    if (!result->limited && (exhausted || page->state == MB_COUNTER_OUT_OF_MEMORY)) {
        result->limited = true;
        result->limit = exhausted ? MB_LIMIT_INSTRUCTIONS : MB_LIMIT_MEMORY;
        result->limit_value = limits->most[result->limit];
        result->status = W_EXITCODE(MB_EXIT_LIMIT, 0);
    }
    result->counted = exhausted || (page->started > 0 && page->running == 0);
    result->instructions = exhausted ? budget : spent;
    if (page->started > 0 || result->limited || !mb_has_limit(limits, MB_LIMIT_INSTRUCTIONS))
        return;
    mb_say(log, "%s started no module, and the instructions of a native program cannot be counted",
           spec->command.argv[0]);
    result->started_no_module = true;
    if (result->status == 0)
        result->status = W_EXITCODE(MB_EXIT_ERROR, 0);
}

/* The sampler may learn of a peak only after compiling has ended. */
void mb_modules_blame_compiler(const struct mb_run_spec *spec, struct mb_result *result)
{
    const struct mb_counter_page *page = spec->modules.page;
    if (page == NULL || !result->limited || result->limit != MB_LIMIT_MEMORY ||
        page->state == MB_COUNTER_OUT_OF_MEMORY)
        return;
    if (page->compiling > 0 ||
        (page->compile_bytes > 0 && page->compile_bytes + RUNNING_BYTES > spec->memory_allowance)) {
        result->compiler_out_of_memory = true;
        result->counted = false;
        result->status = W_EXITCODE(MB_EXIT_ERROR, 0);
    }
}
