/* Grants that give away what a box is meant to protect. */
#include "inspect/lint/lint.h"

#include "base/text.h"
#include "core/policy/policy.h"

#define RUNS_LATER "which decides what runs later, outside any box"
#define SECRETS "which holds secrets"

/* The widest come first, since a rule is reported once. A relative path starts at the home. */
static const struct hazard {
    unsigned right;
    const char *path, *harm;
} hazards[] = {
    {MB_WRITE, "/", "and so every file of yours"},
    {MB_WRITE, ".", "the whole of your home"},
    {MB_WRITE, "/etc", RUNS_LATER},
    {MB_WRITE, "/usr", RUNS_LATER},
    {MB_WRITE, "/usr/bin", RUNS_LATER},
    {MB_WRITE, "/usr/lib", RUNS_LATER},
    {MB_WRITE, "/usr/local/bin", RUNS_LATER},
    {MB_WRITE, "/boot", RUNS_LATER},
    {MB_WRITE, "/var", RUNS_LATER},
    {MB_WRITE, "/dev", "which holds the disks and other people's terminals"},
    {MB_WRITE, "/sys", "which controls the kernel"},
    {MB_WRITE, "/proc/sys", "which controls the kernel"},
    {MB_WRITE, ".bashrc", RUNS_LATER},
    {MB_WRITE, ".bash_profile", RUNS_LATER},
    {MB_WRITE, ".profile", RUNS_LATER},
    {MB_WRITE, ".zshrc", RUNS_LATER},
    {MB_WRITE, ".gitconfig", RUNS_LATER},
    {MB_WRITE, ".config/autostart", RUNS_LATER},
    {MB_WRITE, ".config/systemd", RUNS_LATER},
    {MB_WRITE, ".local/bin", RUNS_LATER},
    {MB_WRITE, "bin", RUNS_LATER},
    {MB_WRITE, ".ssh/authorized_keys", "which decides who may log in"},
    {MB_READ, "/", "and so every file of yours"},
    {MB_READ, ".", "the whole of your home"},
    {MB_READ, ".ssh", SECRETS},
    {MB_READ, ".ssh/id_rsa", SECRETS},
    {MB_READ, ".ssh/id_ed25519", SECRETS},
    {MB_READ, ".gnupg", SECRETS},
    {MB_READ, ".aws", SECRETS},
    {MB_READ, ".netrc", SECRETS},
    {MB_READ, ".mozilla", SECRETS},
    {MB_READ, ".local/share/keyrings", SECRETS},
    {MB_READ, "/etc/shadow", SECRETS},
    {MB_READ, "/etc/ssl/private", SECRETS},
};

/* Whoever can talk to these can have a program started outside the box. */
static const char *const powerful_sockets[] = {
    "docker.sock", "containerd.sock", "podman.sock", "system_bus_socket", "bus", "X0", ".X11-unix"};

static void report(struct mb_lint *lint, const struct mb_loc *at, const struct mb_loc *blame,
                   const char *what)
{
    if (!mb_lint_has_found(lint, MB_FAULT_WIDE, *at))
        mb_lint_warn(lint, MB_FAULT_WIDE, *(blame != NULL ? blame : at), "this allows %s", what);
}

static void check_files(struct mb_lint *lint, const struct mb_box *box, const struct mb_loc *blame)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_policy *policy = mb_lint_sketch(&arena, box, true, true);
    const char *home = lint->dirs->home;
    for (const struct hazard *hazard = hazards; hazard < hazards + MB_COUNT(hazards); hazard++) {
        if (hazard->path[0] != '/' && home == NULL)
            continue;
        const char *path = mb_lint_resolve(&arena, mb_path_join(&arena, home, hazard->path));
        const struct mb_rule *rule = mb_deciding_rule(policy, path, hazard->right);
        if (rule != NULL && rule->allow)
            report(lint, rule->at, blame,
                   mb_arena_format(&arena, "%s %s, %s",
                                   hazard->right == MB_WRITE ? "writing" : "reading", path,
                                   hazard->harm));
    }
}

void mb_lint_wide_rules(struct mb_lint *lint, const struct mb_box *box, const struct mb_loc *blame)
{
    check_files(lint, box, blame);
    MB_EACH(rule, &box->network)
        if (rule->allow && rule->host.kind == MB_HOST_ANY && rule->ports.low <= 1 &&
            rule->ports.high == UINT16_MAX && rule->ports.mask == 0)
            report(lint, rule->at, blame,
                   rule->direction == MB_CONNECT
                       ? "connecting to every port of every host, this machine's own services too"
                       : "anyone to connect, on any port");
    MB_EACH(line, &box->sockets) {
        const char *path = line->name.path;
        bool powerful = mb_equal(path, "/") || mb_equal(path, "/run") || mb_equal(path, "/var/run");
        for (size_t i = 0; i < MB_COUNT(powerful_sockets); i++)
            powerful = powerful || mb_equal(mb_path_base(path), powerful_sockets[i]);
        if (line->allow && powerful)
            report(lint, line->at, blame, "talking to a service that can act outside any box");
    }
}
