#include "bytecode/wasm/host/memory.h"

#include "bytecode/wasm/host/kernel.h"
#include "bytecode/wasm/host/wasi.h"

#include <errno.h>
#include <string.h>

struct mb_memory {
    char *base;
    uint64_t size;
};

/*@ predicate intact(struct mb_memory *memory) =
      \valid_read(memory) && \valid(memory->base + (0 .. memory->size - 1));
*/

/*@ requires \valid_read(memory);
    assigns \nothing;
    ensures \result != 0 <==> at + length <= memory->size;
*/
bool mb_wasi_memory_holds(const struct mb_memory *memory, uint64_t at, uint64_t length)
{
    return at <= memory->size && length <= memory->size - at;
}

/*@ requires intact(memory) && \valid((char *)to + (0 .. length - 1));
    requires \separated((char *)to + (0 .. length - 1), memory->base + (0 .. memory->size - 1));
    assigns ((char *)to)[0 .. length - 1];
    ensures \result == (at + length <= \old(memory->size) ? 0 : -EFAULT);
*/
int mb_wasi_memory_get(const struct mb_memory *memory, uint64_t at, void *to, size_t length)
{
    if (!mb_wasi_memory_holds(memory, at, length))
        return -EFAULT;
    if (length > 0)
        memcpy(to, memory->base + at, length);
    return 0;
}

/*@ requires intact(memory) && \valid_read((char *)from + (0 .. length - 1));
    requires \separated((char *)from + (0 .. length - 1), memory->base + (0 .. memory->size - 1));
    assigns memory->base[at .. at + length - 1];
    ensures \result == (at + length <= \old(memory->size) ? 0 : -EFAULT);
*/
int mb_wasi_memory_put(const struct mb_memory *memory, uint64_t at, const void *from, size_t length)
{
    if (!mb_wasi_memory_holds(memory, at, length))
        return -EFAULT;
    if (length > 0)
        memcpy(memory->base + at, from, length);
    return 0;
}

/*@ requires \valid(transfer) && count <= MB_SPANS_MAX && valid_vector(vector, count); */
static ssize_t call_kernel(struct mb_transfer *transfer, struct iovec *vector, size_t count)
{
    const struct mb_transfer how = *transfer;
    struct msghdr message = {.msg_iov = vector, .msg_iovlen = count};
    switch (how.way) {
    case MB_READV:
        return readv(how.fd, vector, (int)count);
    case MB_WRITEV:
        return writev(how.fd, vector, (int)count);
    case MB_PREADV:
        return preadv(how.fd, vector, (int)count, how.offset);
    case MB_PWRITEV:
        return pwritev(how.fd, vector, (int)count, how.offset);
    case MB_SENDMSG:
        return sendmsg(how.fd, &message, how.flags);
    case MB_RECVMSG:
        break;
    }
    ssize_t received = recvmsg(how.fd, &message, how.flags);
    transfer->flags = message.msg_flags;
    return received;
}

/*@ requires intact(memory) && \valid_read(spans + (0 .. count - 1)) && \valid(transfer); */
ssize_t mb_wasi_memory_transfer(const struct mb_memory *memory, const struct mb_span *spans,
                                size_t count, struct mb_transfer *transfer)
{
    const struct mb_memory whole = *memory;
    struct iovec vector[MB_SPANS_MAX];
    if (count > MB_SPANS_MAX) {
        errno = EINVAL;
        return -1;
    }
    /*@ loop invariant 0 <= i <= count && valid_vector(&vector[0], i);
        loop assigns i, vector[0 .. MB_SPANS_MAX - 1];
        loop variant count - i;
    */
    for (size_t i = 0; i < count; i++) {
        const struct mb_span span = spans[i];
        if (!mb_wasi_memory_holds(&whole, span.at, span.length)) {
            errno = EFAULT;
            return -1;
        }
        vector[i].iov_base = span.length > 0 ? whole.base + span.at : NULL;
        vector[i].iov_len = span.length;
    }
    return call_kernel(transfer, vector, count);
}

#ifdef __FRAMAC__
/*@ requires intact(memory); */
uint32_t mb_wasi_dispatch(struct mb_wasi *wasi, const struct mb_wasi_function *function,
                          const struct mb_memory *memory, const uint64_t *arguments);
#endif

/*@ requires \valid((char *)memory + (0 .. size - 1)); */
uint32_t mb_wasi_call(struct mb_wasi *wasi, const struct mb_wasi_function *function,
                      uint8_t *memory, uint64_t size, const uint64_t *arguments)
{
    const struct mb_memory hidden = {(char *)memory, size};
    return mb_wasi_dispatch(wasi, function, &hidden, arguments);
}
