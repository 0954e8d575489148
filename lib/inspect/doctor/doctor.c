/* A checkup, for a person and for a program. mapbox-doctor(1) promises the JSON's fields. */
#include "inspect/doctor/doctor.h"

#include "base/text.h"
#include "core/policy/plan.h"
#include "output/json.h"
#include "output/print.h"

static void print_fact(FILE *out, const char *name, const char *fault, const char *use)
{
    mb_print(out, MB_STRONG, "%-12s", name);
    mb_print(out, fault == NULL ? MB_GOOD : MB_BAD, fault == NULL ? "yes" : "no");
    mb_print(out, MB_PLAIN, ": %s\n", fault == NULL ? use : fault);
}

static const char *engine_text(const char *engine)
{
    if (engine == NULL)
        return "none: mapbox cannot confine a program here, and will start none";
    if (mb_equal(engine, "view"))
        return "view, the faster one: the kernel judges most file calls";
    if (mb_equal(engine, "notify"))
        return "notify, a slower one: the monitor judges each file call, on a seccomp notification";
    return "trace, the slower one: the monitor judges each file call";
}

void mb_checkup_print(const struct mb_checkup *checkup, FILE *out)
{
    char abi[sizeof "ABI 2147483647 is too old"];
    bool too_old = checkup->landlock < MB_ABI_REFER;
    snprintf(abi, sizeof abi, "ABI %d%s", checkup->landlock, too_old ? " is too old" : "");
    mb_print(out, MB_STRONG, "%-12s", "Kernel");
    mb_print(out, MB_PLAIN, "Linux %s, %s\n", checkup->kernel, checkup->architecture);
    print_fact(out, "seccomp", checkup->seccomp_fault, "system calls can be filtered");
    print_fact(out, "ptrace", checkup->ptrace_fault, "a child can be traced");
    print_fact(out, "Memory", checkup->memory_fault, "a child's memory can be read and written");
    print_fact(out, "Notify", checkup->notifications_fault,
               "seccomp notifications can carry calls to the monitor");
    print_fact(out, "Wake-up", checkup->sync_wake_up_fault,
               "SYNC_WAKE_UP makes notifications faster");
    if (checkup->outer_listener) {
        mb_print(out, MB_STRONG, "%-12s", "Listener");
        mb_print(out, MB_PLAIN, "an outer seccomp filter may have one: %s\n",
                 checkup->engine != NULL ? "boxes are enforced, slowly" : "no program will start");
    }
    print_fact(out, "Landlock",
               checkup->landlock == 0 ? "the kernel lacks it, or it is switched off"
               : too_old              ? abi
                                      : NULL,
               abi);
    print_fact(out, "Namespaces", checkup->namespaces_fault,
               "a box can have its own view of the files");
    mb_print(out, MB_STRONG, "%-12s", "Engine");
    mb_print(out, MB_PLAIN, "%s\n", engine_text(checkup->engine));
    MB_EACH(advice, &checkup->advice) {
        fputc('\n', out);
        mb_print_wrapped(out, 0, 0, *advice);
    }
}

static json_t *fact_json(const char *fault)
{
    return json_pack("{s:b, s:o}", "works", fault == NULL, "reason", mb_json_text(fault));
}

int mb_checkup_print_json(const struct mb_checkup *checkup, FILE *out, struct mb_err *err)
{
    json_t *all = json_object();
    json_object_set_new(all, "kernel", mb_json_text(checkup->kernel));
    json_object_set_new(all, "architecture", mb_json_text(checkup->architecture));
    json_object_set_new(all, "seccomp", fact_json(checkup->seccomp_fault));
    json_object_set_new(all, "ptrace", fact_json(checkup->ptrace_fault));
    json_object_set_new(all, "process_vm_readv", fact_json(checkup->memory_fault));
    json_object_set_new(all, "notifications", fact_json(checkup->notifications_fault));
    json_object_set_new(all, "sync_wake_up", fact_json(checkup->sync_wake_up_fault));
    json_object_set_new(all, "outer_listener", json_boolean(checkup->outer_listener));
    json_object_set_new(all, "namespaces", fact_json(checkup->namespaces_fault));
    json_object_set_new(all, "landlock_abi", json_integer(checkup->landlock));
    /* The field `engine` promises only two values, so it calls notify "trace". */
    bool notify = checkup->engine != NULL && mb_equal(checkup->engine, "notify");
    json_object_set_new(all, "engine", mb_json_text(notify ? "trace" : checkup->engine));
    json_object_set_new(all, "mechanism", mb_json_text(checkup->engine));
    json_object_set_new(all, "advice", mb_json_texts(&checkup->advice));
    return mb_json_print(all, out, err);
}
