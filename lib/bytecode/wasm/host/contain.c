#include "bytecode/wasm/host/contain.h"

/*@ requires \valid_read(path + (0 .. length - 1));
    assigns \nothing;
    ensures \result == byte(path, length, i);
*/
static char byte_at(const char *path, int length, long i)
{
    return i >= 0 && i < length ? path[i] : '/';
}

/*@ requires \valid_read(path + (0 .. length - 1));
    assigns \nothing;
    ensures \result == descent(path, length, i);
*/
static int descent_at(const char *path, int length, int i)
{
    char before = byte_at(path, length, i - 1L), first = byte_at(path, length, i);
    char second = byte_at(path, length, i + 1L), third = byte_at(path, length, i + 2L);
    if (before != '/' || first == '/')
        return 0;
    if (first != '.')
        return 1;
    return second == '/' ? 0 : second == '.' && third == '/' ? -1 : 1;
}

bool mb_wasi_path_is_contained(const char *path, int length)
{
    if (length > 0 && path[0] == '/')
        return false;
    int down = 0;
    /*@ loop invariant 0 <= down <= i <= length && down == depth(path, length, i);
        loop invariant \forall integer j; 0 <= j < i ==> path[j] != '\0';
        loop invariant \forall integer k; 0 <= k <= i ==> depth(path, length, k) >= 0;
        loop assigns i, down;
        loop variant length - i;
    */
    for (int i = 0; i < length; i++) {
        int step = descent_at(path, length, i);
        /*@ assert depth(path, length, i + 1) == down + step; */
        if (path[i] == '\0' || down + step < 0)
            return false;
        down += step;
    }
    return true;
}
