/* What names have resolved to. Nothing is forgotten, since a deny rule may rest on it; once the
 * book is full, look-ups that bring new addresses fail. */
#include "core/net/rules.h"

#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>

enum { ENTRIES_MAX = 16384 };

struct mb_book {
    pthread_mutex_t lock;
    size_t noted;
    struct entry {
        char *name;
        struct mb_address address;
    } entries[ENTRIES_MAX];
};

struct mb_book *mb_book_new(void)
{
    struct mb_book *book = mb_heap(1, sizeof *book);
    pthread_mutex_init(&book->lock, NULL);
    return book;
}

/* Returns false if the book is full. */
static bool note(struct mb_book *book, const char *name, const struct mb_address *address)
{
    for (const struct entry *old = book->entries; old < book->entries + book->noted; old++)
        if (memcmp(&old->address, address, sizeof *address) == 0 && mb_equal(old->name, name))
            return true;
    if (book->noted == ENTRIES_MAX)
        return false;
    struct entry *entry = &book->entries[book->noted++];
    entry->name = memcpy(mb_heap(strlen(name) + 1, 1), name, strlen(name) + 1);
    entry->address = *address;
    return true;
}

int mb_book_look_up(struct mb_book *book, const char *name, struct mb_answers *answers)
{
    struct addrinfo *list;
    answers->count = 0;
    int result = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (result != 0)
        return result == EAI_NONAME || result == EAI_NODATA ? -ENOENT : -EAGAIN;

    pthread_mutex_lock(&book->lock);
    for (const struct addrinfo *one = list; one && answers->count < MB_ANSWERS_MAX;
         one = one->ai_next) {
        struct sockaddr_storage raw = {0};
        struct mb_endpoint found;
        memcpy(&raw, one->ai_addr, one->ai_addrlen < sizeof raw ? one->ai_addrlen : sizeof raw);
        if (mb_endpoint_read(&raw, one->ai_addrlen, &found) && note(book, name, &found.address))
            answers->addresses[answers->count++] = found.address;
    }
    pthread_mutex_unlock(&book->lock);
    freeaddrinfo(list);
    return answers->count > 0 ? 0 : -EAGAIN;
}

bool mb_book_any(struct mb_book *book,
                 bool (*visit)(void *context, const char *name, const struct mb_address *address),
                 void *context)
{
    bool found = false;
    if (book == NULL)
        return false;
    pthread_mutex_lock(&book->lock);
    for (size_t i = 0; i < book->noted && !found; i++)
        found = visit(context, book->entries[i].name, &book->entries[i].address);
    pthread_mutex_unlock(&book->lock);
    return found;
}

void mb_book_name(struct mb_book *book, const struct mb_address *address, char *name, size_t size)
{
    if (book == NULL)
        return;
    pthread_mutex_lock(&book->lock);
    for (size_t i = 0; i < book->noted; i++)
        if (memcmp(&book->entries[i].address, address, sizeof *address) == 0)
            snprintf(name, size, "%s", book->entries[i].name);
    pthread_mutex_unlock(&book->lock);
}

size_t mb_book_size(struct mb_book *book)
{
    pthread_mutex_lock(&book->lock);
    size_t size = book->noted;
    pthread_mutex_unlock(&book->lock);
    return size;
}
