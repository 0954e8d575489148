/* Choosing a child's box in another process, the *box chooser*.
 *
 * The choice rests on hostile bytes: the child's arguments, its README, its ELF notes. A bug in
 * their parsers must not give control of the monitor. So the monitor sends the command and the
 * parent's box over a stream socket, and gets back a box, which it checks field by field. The worst
 * answer is a wrong box, and the monitor cuts every box down to its parent's. */
#ifndef MB_CORE_CONFIG_LOOKUP_WIRE_H
#define MB_CORE_CONFIG_LOOKUP_WIRE_H

#include "core/config/lookup/label.h"

/* In the monitor: mb_box_select_child, by way of the chooser. Of an error only `what` is kept. */
int mb_wire_select_child(struct mb_arena *arena, int socket, const struct mb_command *command,
                         const struct mb_selected_box *parent, struct mb_selected_box *selected,
                         struct mb_err *err);

/* In the chooser: answers until the socket closes. */
void mb_wire_serve_boxes(int socket, struct mb_config *config);

/* Did the box come from a childbox line, for want of a label? */
static inline bool mb_is_unlabelled(const struct mb_selected_box *selected)
{
    return selected->box.childbox != NULL &&
           selected->labelled.text == selected->box.childbox->text;
}

#endif
