/* Whether a path, as text, stays in the directory where it starts. */
#ifndef MB_BYTECODE_WASM_HOST_CONTAIN_H
#define MB_BYTECODE_WASM_HOST_CONTAIN_H

#include <stdbool.h>

/*@ // The n bytes at p, as if they stood between slashes.
    logic integer byte(char *p, integer n, integer i) = 0 <= i < n ? p[i] : '/';

    // How far down a component that starts at i leads: "." stays, ".." climbs, a name descends.
    logic integer descent(char *p, integer n, integer i) =
      byte(p, n, i - 1) != '/' || byte(p, n, i) == '/' ? 0 :
      byte(p, n, i) == '.' && byte(p, n, i + 1) == '/' ? 0 :
      byte(p, n, i) == '.' && byte(p, n, i + 1) == '.' && byte(p, n, i + 2) == '/' ? -1 : 1;

    // How far down all the components that start before k lead.
    logic integer depth(char *p, integer n, integer k) =
      k <= 0 ? 0 : depth(p, n, k - 1) + descent(p, n, k - 1);

    predicate contained(char *p, integer n) =
      (n == 0 || p[0] != '/') &&
      (\forall integer i; 0 <= i < n ==> p[i] != '\0') &&
      (\forall integer k; 0 <= k <= n ==> depth(p, n, k) >= 0);
*/

/*@ requires length >= 0 && \valid_read(path + (0 .. length - 1));
    assigns \nothing;
    ensures sound: \result != 0 ==> contained(path, length);
    ensures complete: contained(path, length) ==> \result != 0;
*/
bool mb_wasi_path_is_contained(const char *path, int length);

#endif
