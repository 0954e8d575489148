/* Prints the filter's table: extension, opcode, name, shape (! if refused) and whether a rule. */
#include "x11/rules.h"

#include <stdio.h>

int main(void)
{
    for (const struct mb_x_table *table = mb_x_tables; table < mb_x_tables + MB_X_FAMILY_COUNT;
         table++)
        for (const struct mb_x_row *row = table->rows; row < table->rows + table->count; row++)
            if (row->name != NULL)
                printf("%s\t%td\t%s\t%s\t%d\n",
                       mb_x_extension_names[table - mb_x_tables] != NULL
                           ? mb_x_extension_names[table - mb_x_tables]
                           : "",
                       row - table->rows, row->name, row->shape != NULL ? row->shape : "!",
                       row->rule != NULL);
    return 0;
}
