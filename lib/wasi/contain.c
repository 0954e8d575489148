#include "wasi/contain.h"

/*@ requires \valid_read(path + (0 .. length - 1)) && i < length;
    assigns \nothing;
    ensures \result == descent(path, length, i) && -1 <= \result <= 1;
*/
static int descent_at(const char *path, size_t length, size_t i)
{
    if (path[i] == '/' || (i > 0 && path[i - 1] != '/'))
        return 0;
    if (path[i] != '.')
        return 1;
    if (i + 1 == length || path[i + 1] == '/')
        return 0;
    return path[i + 1] == '.' && (i + 2 == length || path[i + 2] == '/') ? -1 : 1;
}

bool mb_path_is_contained(const char *path, size_t length)
{
    if (length > 0 && path[0] == '/')
        return false;
    size_t down = 0;
    /*@ loop invariant 0 <= down <= i <= length && down == depth(path, length, i);
        loop invariant \forall integer j; 0 <= j < i ==> path[j] != '\0';
        loop invariant \forall integer k; 0 <= k <= i ==> depth(path, length, k) >= 0;
        loop assigns i, down;
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        int step = descent_at(path, length, i);
        /*@ assert depth(path, length, i + 1) == down + step; */
        if (path[i] == '\0' || (step < 0 && down == 0))
            return false;
        down = step < 0 ? down - 1 : down + (size_t)step;
    }
    return true;
}
