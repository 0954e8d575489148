#include "core/config/parse/classes.h"

#include "base/text.h"
#include "core/config/parse/source.h"

const struct mb_class mb_classes[MB_CLASS_COUNT] = {
    {"filter", "filter()", 0},
    {"reader", "reader(files)", 1, {{"files", MB_KIND_PATH}}},
    {"transformer",
     "transformer(infiles,outfiles)",
     2,
     {{"infiles", MB_KIND_PATH}, {"outfiles", MB_KIND_PATH}}},
    {"maintainer", "maintainer(homedir)", 1, {{"homedir", MB_KIND_PATH}}},
    {"compiler",
     "compiler(homedir,files,libpath,outfile)",
     4,
     {{"homedir", MB_KIND_PATH},
      {"files", MB_KIND_PATH},
      {"libpath", MB_KIND_PATH},
      {"outfile", MB_KIND_PATH}}},
    {"editor", "editor(homedir,files)", 2, {{"homedir", MB_KIND_PATH}, {"files", MB_KIND_PATH}}},
    {"viewer", "viewer(homedir,files)", 2, {{"homedir", MB_KIND_PATH}, {"files", MB_KIND_PATH}}},
    {"netclient",
     "netclient(host,port,dir)",
     3,
     {{"host", MB_KIND_HOST}, {"port", MB_KIND_PORT}, {"dir", MB_KIND_PATH}}},
    {"mailer",
     "mailer(homedir,mailbox,gateway,mailcommand)",
     4,
     {{"homedir", MB_KIND_PATH},
      {"mailbox", MB_KIND_PATH},
      {"gateway", MB_KIND_GATEWAY},
      {"mailcommand", MB_KIND_PATH}}},
    {"browser",
     "browser(homedir,files,hosts,port)",
     4,
     {{"homedir", MB_KIND_PATH},
      {"files", MB_KIND_PATH},
      {"hosts", MB_KIND_HOST},
      {"port", MB_KIND_PORT}}},
    {"netserver",
     "netserver(homedir,hosts,port)",
     3,
     {{"homedir", MB_KIND_PATH}, {"hosts", MB_KIND_HOST}, {"port", MB_KIND_PORT}}},
    {"shell",
     "shell(path,mapfile,maptypes,workdir)",
     4,
     {{"path", MB_KIND_PATH},
      {"mapfile", MB_KIND_PATH},
      {"maptypes", MB_KIND_TYPE},
      {"workdir", MB_KIND_PATH}}},
    {"game", "game(homedir)", 1, {{"homedir", MB_KIND_PATH}}},
    {"applet",
     "applet(host,port,path)",
     3,
     {{"host", MB_KIND_HOST}, {"port", MB_KIND_PORT}, {"path", MB_KIND_PATH}}},
    {"workspace", "workspace(root,hosts)", 2, {{"root", MB_KIND_PATH}, {"hosts", MB_KIND_HOST}}},
};

const struct mb_class *mb_class_find(const char *name)
{
    for (size_t i = 0; i < MB_CLASS_COUNT; i++)
        if (mb_equal(mb_classes[i].name, name))
            return &mb_classes[i];
    return NULL;
}

const char *mb_class_guess(const char *name)
{
    struct mb_guess guess = {name};
    for (size_t i = 0; i < MB_CLASS_COUNT; i++)
        mb_guess_offer(&guess, mb_classes[i].name);
    return guess.best;
}
