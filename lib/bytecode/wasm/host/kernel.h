/* The system calls that are handed a module's memory. The prover sees, in place of the C library's
 * declarations, what each is trusted to touch. */
#ifndef MB_BYTECODE_WASM_HOST_KERNEL_H
#define MB_BYTECODE_WASM_HOST_KERNEL_H

#ifndef __FRAMAC__
#include <sys/socket.h>
#include <sys/uio.h>
#else
#include <sys/types.h>

struct iovec {
    void *iov_base;
    size_t iov_len;
};

/* The fields that are left out are zero: no address and no control data. */
struct msghdr {
    struct iovec *msg_iov;
    size_t msg_iovlen;
    int msg_flags;
};

/*@ predicate valid_vector(struct iovec *v, integer count) =
      count >= 0 && \valid_read(v + (0 .. count - 1)) &&
      \forall integer i; 0 <= i < count ==>
        \valid((char *)v[i].iov_base + (0 .. v[i].iov_len - 1));
*/

/*@ requires valid_vector(v, count); */
ssize_t readv(int fd, const struct iovec *v, int count);
/*@ requires valid_vector(v, count); */
ssize_t writev(int fd, const struct iovec *v, int count);
/*@ requires valid_vector(v, count); */
ssize_t preadv(int fd, const struct iovec *v, int count, off_t offset);
/*@ requires valid_vector(v, count); */
ssize_t pwritev(int fd, const struct iovec *v, int count, off_t offset);
/*@ requires \valid(message) && valid_vector(message->msg_iov, message->msg_iovlen); */
ssize_t recvmsg(int fd, struct msghdr *message, int flags);
/*@ requires \valid_read(message) && valid_vector(message->msg_iov, message->msg_iovlen); */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags);
#endif

#endif
